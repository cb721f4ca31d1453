"""CPU time for each camera frame of the live outputs, beside python-tuio's own server. Needs no data."""

import math
import socket
import time

from pythontuio import Cursor, TuioServer

from installation.config import OutputSettings
from installation.model import Floor, Step, Visitor
from installation.osc.broadcast import Broadcast
from installation.osc.encoding import AugmentaEncoder, Person, Snapshot, TuioEncoder
from tests.support.walls import table

FLOOR = Floor(((0, 0), (20, 0), (20, 11), (0, 11)))
FRAMES = 100


def walk(people):
    return [
        Step(t, tuple(Visitor(n, (10 + 9 * math.sin(n + t / 99), n % 11), (1, 0.5), 0) for n in range(people)))
        for t in range(FRAMES)
    ]


def milliseconds(send, steps, receiver):
    """On the calling thread, and on all threads. Each frame is received before the next is sent, so none is skipped."""
    calling, start = 0.0, time.process_time()
    for step in steps:
        before = time.thread_time()
        datagrams = send(step)
        calling += time.thread_time() - before
        for _ in range(datagrams):
            receiver.recv(65536)
    return calling * 1000 / FRAMES, (time.process_time() - start) * 1000 / FRAMES


def ours(output, steps, receiver, datagrams):
    broadcast = Broadcast(OutputSettings(**{output: receiver.getsockname()}))
    try:
        return milliseconds(lambda step: broadcast.send(step, FLOOR) or datagrams, steps, receiver)
    finally:
        broadcast.close()


def peer(steps, receiver):
    server = TuioServer(*receiver.getsockname())
    server.cursors = [Cursor(visitor.id) for visitor in steps[0].visitors]

    def send(step):
        for cursor, visitor in zip(server.cursors, step.visitors, strict=True):
            cursor.position = visitor.xy[0] / 20, visitor.xy[1] / 11
            cursor.velocity = visitor.velocity[0] / 20, visitor.velocity[1] / 11
        server.send_bundle()
        return 1

    return milliseconds(send, steps, receiver)


def receiving(measure, *arguments, **options):
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as receiver:
        receiver.bind(("127.0.0.1", 0))
        receiver.settimeout(60)
        return measure(*arguments, receiver, **options)


def row(people):
    steps, everyone = walk(people), Snapshot(people=[Person(n, 0, 0, 0, 0, 0) for n in range(people)])
    calling, tuio = receiving(ours, "tuio", steps, datagrams=len(TuioEncoder().encode(everyone, 1)))
    _, augmenta = receiving(ours, "augmenta", steps, datagrams=len(AugmentaEncoder().encode(everyone, 1)))
    _, theirs = receiving(peer, steps)
    return people, *(f"{ms:.2f}" for ms in (calling, tuio, augmenta, theirs)), f"{theirs / tuio:.1f}x"


if __name__ == "__main__":
    header = ["People", "On the tracker's thread, ms", "TUIO, ms", "Augmenta, ms", "python-tuio, ms", "TUIO is faster"]
    table(header, map(row, (20, 100, 200)))
