import select
import socket
import threading
import time

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pythonosc.osc_bundle_builder import IMMEDIATELY, OscBundleBuilder
from pythonosc.osc_message_builder import build_msg
from pythonosc.osc_packet import OscPacket
from pythontuio import TuioClient

from installation.config import OutputSettings
from installation.model import Drawing, Floor, Step, Visitor
from installation.osc.broadcast import Broadcast
from installation.osc.encoding import AugmentaEncoder, Person, Snapshot, TuioEncoder

FLOOR = Floor(((10, 20), (30, 20), (30, 30), (10, 30)))
PATIENCE = 60


class Listener:
    def __init__(self):
        self.socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        self.socket.bind(("127.0.0.1", 0))
        self.address = "{}:{}".format(*self.socket.getsockname())
        self.datagrams = []

    def until(self, wanted):
        """The messages that arrive up to and including the datagram with the first wanted one."""
        deadline, messages = time.monotonic() + PATIENCE, []
        while not any(wanted(*message) for message in messages):
            assert select.select([self.socket], [], [], max(deadline - time.monotonic(), 0))[0], messages
            self.datagrams.append(self.socket.recv(65536))
            messages += parsed(self.datagrams[-1:])
        return messages


def parsed(datagrams):
    return [(m.message.address, m.message.params) for datagram in datagrams for m in OscPacket(datagram).messages]


@pytest.fixture
def receiver():
    receiver = Listener()
    with receiver.socket:
        yield receiver


@pytest.fixture
def broadcast(monkeypatch):
    monkeypatch.setattr("installation.osc.broadcast.SILENCE_SECONDS", 10 * PATIENCE)
    opened = []

    def open_one(**addresses):
        opened.append(Broadcast(OutputSettings(**addresses)))
        return opened[-1]

    yield open_one
    for each in opened:
        each.close()


def crowd(t, ids=range(100)):
    return Step(t, tuple(Visitor(n, (10 + n * 0.2, 20 + n * 0.1), (1.0, -1.0), since=n / 1000) for n in ids))


def test_python_tuio_follows_a_hundred_people_until_they_leave(receiver, broadcast):
    client, wall = TuioClient(("127.0.0.1", 0)), broadcast(tuio=receiver.address)

    def catch_up(wanted):
        receiver.datagrams.clear()
        receiver.until(lambda _, params: wanted(params))
        for datagram in receiver.datagrams:
            client.call_handlers_for_packet(datagram, ("127.0.0.1", 0))
        return {cursor.session_id: cursor for cursor in client.cursors}

    wall.send(crowd(1), FLOOR)
    cursors = catch_up(lambda params: params[:2] == ["set", 99])
    assert sorted(cursors) == list(range(100))
    for n, cursor in cursors.items():
        assert cursor.position == pytest.approx((n / 100, n / 100), abs=1e-6)
        assert cursor.velocity == pytest.approx((0.05, -0.1))
    wall.send(crowd(2, [7]), FLOOR)
    assert list(catch_up(lambda params: params == ["alive", 7])) == [7]
    wall.close()
    assert catch_up(lambda params: params == ["alive"]) == {}


def test_a_split_tuio_frame_repeats_everything_but_the_cursors():
    people = [Person(n, 0, 0.5, 0.5, 0, 0) for n in range(45)]
    bundles = [
        [params for _, params in parsed([datagram])] for datagram in TuioEncoder().encode(Snapshot(people=people), 8)
    ]
    assert [len(bundle) - 3 for bundle in bundles] == [20, 20, 5]
    for source, alive, *_, end in bundles:
        assert (source, alive, end) == (["source", "leave-a-trace"], ["alive", *range(45)], ["fseq", 8])


def test_tuio_acceleration_is_the_change_of_speed():
    tuio = TuioEncoder()
    tuio.encode(Snapshot(1.0, people=[Person(1, 0, 0, 0, 0.3, 0.4)]), 1)
    slower = tuio.encode(Snapshot(1.5, people=[Person(1, 0, 0, 0, 0.1, 0)]), 2)
    assert parsed(slower)[2][1][-1] == pytest.approx(-0.8)


def test_tuio_is_kept_alive_and_a_lost_camera_leaves_no_ghosts(receiver, broadcast, monkeypatch):
    monkeypatch.setattr("installation.osc.broadcast.KEEP_ALIVE_SECONDS", 0.02)
    broadcast(tuio=receiver.address).send(crowd(1, [3]), FLOOR)
    receiver.until(lambda _, params: params == ["fseq", 1])
    assert ("/tuio/2Dcur", ["alive", 3]) in receiver.until(lambda _, params: params == ["fseq", -1])
    monkeypatch.setattr("installation.osc.broadcast.SILENCE_SECONDS", 0)
    assert receiver.until(lambda _, params: params == ["alive"])[-1][1] == ["fseq", 2]


def test_augmenta_tells_of_a_hundred_people_entering_moving_and_leaving(receiver, broadcast):
    wall = broadcast(augmenta=receiver.address)
    wall.send(crowd(1), FLOOR)
    scene, *entered = receiver.until(lambda _, params: params[1:3] == [99, 99])
    assert scene == ("/scene", [1, 100, 20, 10])
    assert [(address, *params[:3]) for address, params in entered] == [("/object/enter", 1, n, n) for n in range(100)]
    age, place, velocity, heading, box = 0.95, [0.5, 0.5], [0.05, -0.1], 45, [0.5, 0.5, 0.025, 0.05, 0, 1.7]
    assert entered[50][1][3:] == pytest.approx([age, *place, *velocity, heading, *box])
    assert max(map(len, receiver.datagrams)) <= 1472

    wall.send(crowd(2, range(1, 100)), FLOOR)
    _, left, *updated = receiver.until(lambda _, params: params[1:3] == [99, 98])
    assert (left[0], left[1][:2]) == ("/object/leave", [2, 0])
    assert {address for address, _ in updated} == {"/object/update"}
    wall.close()
    scene, *left = receiver.until(lambda _, params: params[1] == 99)
    assert scene[1][1] == 0
    assert [(address, params[1]) for address, params in left] == [("/object/leave", n) for n in range(1, 100)]


@given(st.lists(st.sets(st.integers(0, 30))))
def test_an_augmenta_client_always_knows_who_is_there(frames):
    augmenta, there = AugmentaEncoder(), set()
    for number, ids in enumerate(frames):
        people = [Person(n, 0, 0, 0, 0, 0) for n in sorted(ids)]
        for address, params in parsed(augmenta.encode(Snapshot(people=people), number))[1:]:
            assert (params[1] in there) == (address != "/object/enter")
            (there.remove if address == "/object/leave" else there.add)(params[1])
        assert there == ids


def test_someone_who_stops_keeps_their_heading():
    augmenta = AugmentaEncoder()
    augmenta.encode(Snapshot(people=[Person(1, 0, 0, 0, 0, 1.0)]), 1)
    assert parsed(augmenta.encode(Snapshot(people=[Person(1, 0, 0, 0, 0.01, 0)]), 2))[1][1][8] == 270


@pytest.mark.parametrize(
    ("axes", "expected"),
    [
        (((1, 0), (0, 1)), [0.25, 0.1, 0.1, 0]),
        (((1, 0), (0, -1)), [0.25, 0.9, 0.1, 0]),
        (((0, 1), (-1, 0)), [0.1, 0.75, 0, -0.1]),
    ],
)
def test_positions_follow_the_floor_as_the_camera_sees_it(receiver, broadcast, axes, expected):
    visitors = (Visitor(np.int64(1), (15, 21), (2, 0), 0), Visitor(2, (-99, -99), (0, 0), 0))
    broadcast(tuio=receiver.address).send(Step(1, visitors), Floor(FLOOR.outline, axes))
    inside, outside = (params for _, params in receiver.until(lambda _, p: p[0] == "set") if params[0] == "set")
    assert inside[2:6] == pytest.approx(expected)
    assert set(outside[2:4]) <= {0, 1}


def test_a_drawing_is_announced_also_when_its_artist_has_just_left(receiver, broadcast):
    wall = broadcast(drawings=receiver.address)
    wall.send(crowd(1, [25, 50]), FLOOR, [(50, Drawing(1e9, 1e9 + 8, 3.5))])
    wall.send(Step(2, ended=(25, 50)), FLOOR, [(25, Drawing(0, 4, 2))])
    messages = receiver.until(lambda _, params: params[0] == 25)
    assert messages == [("/drawing", [50, 0.5, 0.5, 8, 3.5]), ("/drawing", [25, 0.25, 0.25, 4, 2])]


def test_a_name_that_never_resolves_holds_up_neither_the_wall_nor_other_receivers(receiver, broadcast, monkeypatch):
    look_up, released = socket.getaddrinfo, threading.Event()

    def hanging(host, *arguments, **options):
        if host == "127.0.0.1":
            return look_up(host, *arguments, **options)
        released.wait()
        raise socket.gaierror(-2, "Name or service not known")

    monkeypatch.setattr(socket, "getaddrinfo", hanging)
    wall = broadcast(augmenta="gone.invalid:12000", drawings=receiver.address)
    for t in range(500):
        wall.send(crowd(t, [1]), FLOOR, [(1, Drawing(0, 1, 1))] if t == 499 else [])
    assert receiver.until(lambda address, _: address == "/drawing")
    wall.close()
    stuck = [thread for thread in threading.enumerate() if thread.name == "augmenta" and thread.is_alive()]
    assert stuck
    released.set()
    for thread in stuck:
        thread.join(PATIENCE)


def test_a_receiver_that_comes_up_late_is_found_and_the_fault_logged_once(receiver, broadcast, monkeypatch, caplog):
    look_up, attempts = socket.getaddrinfo, []

    def late(_, port, **options):
        attempts.append(port)
        if len(attempts) < 4:
            raise socket.gaierror(-2, "Name or service not known")
        return look_up("127.0.0.1", port, **options)

    monkeypatch.setattr(socket, "getaddrinfo", late)
    monkeypatch.setattr("installation.osc.broadcast.LOOK_UP_SECONDS", 0)
    wall = broadcast(tuio=receiver.address.replace("127.0.0.1", "studio.invalid"))
    for t in range(6):
        wall.send(crowd(t, [1]), FLOOR)
    receiver.until(lambda _, params: params == ["fseq", 6])
    assert sum("outputs.tuio cannot send to studio.invalid" in message for message in caplog.messages) == 1


def test_nothing_runs_unless_an_output_is_set(broadcast):
    before = set(threading.enumerate())
    broadcast().send(crowd(1), FLOOR)
    assert set(threading.enumerate()) <= before


@pytest.mark.parametrize("count", [0, 22, 25, 26, 60, 250])
def test_every_tuio_bundle_fits_one_ethernet_packet(count):
    datagrams = TuioEncoder().encode(Snapshot(people=[Person(n, 0, 0.5, 0.5, 0, 0) for n in range(count)]), 1)
    assert max(map(len, datagrams)) <= 1472
    assert [params[1] for _, params in parsed(datagrams) if params[0] == "set"] == list(range(count))


@pytest.mark.parametrize("encoder", [TuioEncoder, AugmentaEncoder])
@pytest.mark.parametrize("count", [0, 1, 50])
def test_datagrams_are_what_python_oscs_builders_make(encoder, count):
    people = [Person(n, 1.5, n / 50, 0.3, -0.1, 0.02) for n in range(count)]
    for datagram in encoder().encode(Snapshot(people=people), 7):
        bundle = OscBundleBuilder(IMMEDIATELY)
        for address, values in parsed([datagram]):
            bundle.add_content(build_msg(address, values))
        assert datagram == bundle.build().dgram
