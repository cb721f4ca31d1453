import random
import socket
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pythonosc.udp_client import SimpleUDPClient
from pythontuio import Cursor, TuioServer

from installation.config import OutputSettings
from installation.errors import Problem
from installation.model import Floor, Step, Visitor
from installation.osc import receiver
from installation.osc.broadcast import Broadcast
from installation.osc.decoding import AugmentaDecoder, TuioDecoder, Unusable
from installation.osc.encoding import AugmentaEncoder, Person, Snapshot, TuioEncoder
from installation.osc.receiver import Receiver

PATIENCE = 60
both_protocols = pytest.mark.parametrize(
    ("encoding", "decoding"), [(TuioEncoder, TuioDecoder), (AugmentaEncoder, AugmentaDecoder)]
)


@pytest.fixture
def port():
    with socket.socket(type=socket.SOCK_DGRAM) as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def walk(encoder, frames, y=0.5, first=1):
    """One datagram for each frame, in which the person with id 1 walks to the right."""
    people = [Person(1, n / 20, n / 128, y, 0, 0) for n in range(frames)]
    return [encoder.encode(Snapshot(people=[person]), first + n)[0] for n, person in enumerate(people)]


def lines(decoder, datagrams, times=None):
    """Each person's places, by the decoder's numbers."""
    found = {}
    for n, datagram in enumerate(datagrams):
        with suppress(Unusable):
            if decoder.hear(datagram, "sender", times[n] if times else n / 20):
                for number, xy in decoder.places.items():
                    found.setdefault(number, []).append(xy)
    return list(found.values())


def test_python_tuio_holds_the_pen(port):
    sender, cursor = TuioServer("127.0.0.1", port), Cursor(7)
    sender.cursors.append(cursor)
    with Receiver(f"tuio://127.0.0.1:{port}") as listening:
        for place in (0.25, 0.5), (0.375, 0.5):
            cursor.position = place
            sender.send_bundle()
            assert listening.take(PATIENCE).xy.tolist() == [list(place)]
        sender.cursors.clear()
        sender.send_bundle()
        assert not len(listening.take(PATIENCE).ids)


def test_python_osc_holds_the_pen_in_single_augmenta_messages(port):
    with Receiver(f"augmenta://127.0.0.1:{port}") as listening:
        SimpleUDPClient("127.0.0.1", port).send_message("/object/update", [1, 9, 0, 0.0, 0.25, 0.75, *[0.0] * 9])
        assert listening.take(PATIENCE).xy.tolist() == [[0.25, 0.75]]


@pytest.mark.parametrize("protocol", ["tuio", "augmenta"])
def test_a_second_wall_hands_over_a_hundred_people(port, protocol):
    wall = Broadcast(OutputSettings(**{protocol: f"127.0.0.1:{port}"}))
    with Receiver(f"{protocol}://127.0.0.1:{port}") as listening:
        visitors = tuple(Visitor(n, (n / 10, 5), (0, 0), 0) for n in range(100))
        wall.send(Step(1, visitors), Floor(((0, 0), (10, 0), (10, 10), (0, 10))))
        while len((report := listening.take(PATIENCE)).ids) < 100:
            pass
        wall.close()
    assert report.xy[:, 0] == pytest.approx([n / 100 for n in range(100)])


@both_protocols
@given(st.lists(st.integers(-6, 0) | st.none(), min_size=40, max_size=40))
def test_lost_late_and_repeated_packets_never_turn_a_line_back(encoding, decoding, mishaps):
    sent = walk(encoding(), 40)
    arriving = [sent[max(n + late, 0)] for n, late in enumerate(mishaps) if late is not None]
    for line in lines(decoding(), arriving):
        assert line == sorted(line)


@both_protocols
def test_a_lost_packet_does_not_break_the_line(encoding, decoding):
    assert [len(line) for line in lines(decoding(), walk(encoding(), 40)[1::2])] == [20]


@both_protocols
@pytest.mark.parametrize("how", ["restart", "silence", "reused id"])
def test_an_id_that_may_mean_someone_else_begins_a_new_line(encoding, decoding, how):
    encoder = encoding()
    sent = walk(encoder, 30, y=0.25, first=1000)
    if how == "reused id":
        sent += encoder.encode(Snapshot(), 1030)
    sent += walk(encoding(), 30, y=0.75, first=1 if how == "restart" else 1031)
    times = [n / 20 + 5 * (how == "silence" and n >= 30) for n in range(len(sent))]
    assert [{y for _, y in line} for line in lines(decoding(), sent, times)] == [{0.25}, {0.75}]


def test_someone_whose_farewell_was_lost_does_not_stay():
    decoder = AugmentaDecoder()
    empty = [AugmentaEncoder().encode(Snapshot(), 10 + n)[0] for n in range(20)]
    assert lines(decoder, walk(AugmentaEncoder(), 5) + empty)
    assert not decoder.places


@both_protocols
def test_a_mangled_packet_is_refused_or_gives_places_near_the_floor(encoding, decoding, caplog):
    chance, (sound,), refused = random.Random(0), walk(encoding(), 1), 0
    for _ in range(2000):
        datagram, at = bytearray(sound), chance.randrange(len(sound))
        datagram[at : at + chance.choice([1, 4, 99])] = chance.choice([b"", b"\xff\xff\xff\xfc", chance.randbytes(1)])
        try:
            (decoder := decoding()).hear(bytes(datagram), "sender", 0)
        except Unusable:
            refused += 1
            assert not decoder.places
        assert all(-1 <= value <= 2 for xy in decoder.places.values() for value in xy)
    assert refused > 500 and not caplog.messages


def test_a_flood_is_dropped_and_counted(port, monkeypatch):
    monkeypatch.setattr(receiver, "FLOOD_WINDOW", PATIENCE)
    monkeypatch.setattr(receiver, "MOST_PACKETS", 10 / PATIENCE)
    with Receiver(f"tuio://127.0.0.1:{port}") as listening, socket.socket(type=socket.SOCK_DGRAM) as sender:
        for datagram in walk(TuioEncoder(), 50):
            sender.sendto(datagram, ("127.0.0.1", port))
        reports = [listening.take(PATIENCE), *iter(lambda: listening.take(0.5), None)]
    assert listening.dropped == 39  # the first came from a stranger
    assert reports[-1].xy[0, 0] == 10 / 128


def test_a_flood_from_elsewhere_costs_the_sender_no_packet(port, monkeypatch):
    monkeypatch.setattr(receiver, "FLOOD_WINDOW", PATIENCE)
    monkeypatch.setattr(receiver, "MOST_PACKETS", 10 / PATIENCE)
    with (
        Receiver(f"tuio://127.0.0.1:{port}") as listening,
        socket.socket(type=socket.SOCK_DGRAM) as sender,
        socket.socket(type=socket.SOCK_DGRAM) as other,
    ):
        for datagram in walk(TuioEncoder(), 10):
            sender.sendto(datagram, ("127.0.0.1", port))
            for _ in range(10):
                other.sendto(b"noise", ("127.0.0.1", port))
        reports = [listening.take(PATIENCE), *iter(lambda: listening.take(0.5), None)]
    assert listening.dropped == 100
    assert reports[-1].xy[0, 0] == 9 / 128


def test_silence_and_a_taken_port_are_faults(port, monkeypatch):
    with Receiver(f"tuio://127.0.0.1:{port}") as first, Receiver(f"tuio://127.0.0.1:{port}") as second:
        with pytest.raises(Problem, match="Cannot listen"):
            second.wait_until_open()
        monkeypatch.setattr(receiver, "SILENCE_SECONDS", 0)
        assert "No tracker is heard" in first.fault
