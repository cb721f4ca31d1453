"""Heartbeats and alerts, to HTTP and SMTP servers on loopback."""

import email
import email.policy
import json
import logging
import socket
import socketserver
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler

import pytest

from installation import clock
from installation.config import Site
from installation.errors import Problem
from installation.wall.alerts import Heartbeat, Notifier, check_addresses, send_test
from installation.wall.faults import Fault
from tests.support.clocks import SetClock
from tests.support.walls import WallProcess, until
from tests.support.web import Client

LOST, FROZEN = Fault("camera_lost", "west"), Fault("camera_frozen", "west")


class Web(BaseHTTPRequestHandler):
    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.heard.append(json.loads(body) if body else self.path)
        self.server.answering.wait()
        self.send_response(self.server.status)
        self.end_headers()

    do_POST = do_GET

    def log_message(self, *_):
        pass


class Mail(socketserver.StreamRequestHandler):
    def handle(self):
        self.wfile.write(b"220 loopback\r\n")
        for line in self.rfile:
            if line.upper().startswith(b"DATA"):
                self.wfile.write(b"354 go on\r\n")
                text = b"".join(iter(self.rfile.readline, b".\r\n"))
                self.server.heard.append(email.message_from_bytes(text, policy=email.policy.default))
            self.wfile.write(b"221 bye\r\n" if line.upper().startswith(b"QUIT") else b"250 ok\r\n")


@contextmanager
def serving(handler):
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), handler) as server:
        server.heard, server.status, server.answering = [], 200, threading.Event()
        server.place = f"127.0.0.1:{server.server_address[1]}"
        server.answering.set()
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        try:
            yield server
        finally:
            server.answering.set()
            server.shutdown()


@pytest.fixture
def web(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    with serving(Web) as server:
        yield server


@pytest.fixture
def time(monkeypatch):
    monkeypatch.setattr(clock, "source", SetClock(steady=0))
    return clock.source


def live_through(notifier, site, time, *stretches):
    for seconds, faults in stretches:
        for _ in range(seconds):
            time.sleep(1)
            notifier.tick(site, faults, time.steady)


def test_the_heartbeat_comes_once_well_and_each_minute_while_well(web, time):
    heartbeat, beats = Heartbeat(), []
    for second in range(400):
        heartbeat.tick(f"http://{web.place}/ping/wall", well=10 <= second < 140 or second >= 300)
        beats += [second] * (len(web.heard) - len(beats))
        time.sleep(1)
    assert beats == [10, 70, 130, 300, 360]
    assert set(web.heard) == {"/ping/wall"}


def test_a_lasting_fault_gets_one_message_and_its_end_another(web, time):
    with serving(Mail) as mail:
        addresses = [f"json://{web.place}/hook", f"mailto://{mail.place}?from=wall@example.org&to=tech@example.org"]
        site, notifier = Site(alerts={"notify": addresses}), Notifier({}, lambda _: None)
        live_through(notifier, site, time, (290, [LOST]), (60, []), (200, [LOST]), (2, []), (90, [FROZEN]))
        assert web.heard == mail.heard == []
        live_through(notifier, site, time, (900, [LOST]))
        assert [message["message"] for message in web.heard] == ["Camera 'west' sends no pictures."]
        live_through(notifier, site, time, (900, []))
    titles = ["leave a trace: a fault has lasted five minutes", "leave a trace: a fault has ended"]
    assert [message["title"] for message in web.heard] == [message["Subject"] for message in mail.heard] == titles


def test_a_fault_that_a_restart_mends_still_gets_its_last_message_and_one_that_stays_no_second(web, time):
    site, kept = Site(alerts={"notify": f"json://{web.place}"}), []
    live_through(Notifier({}, kept.append), site, time, (310, [LOST, Fault("screen")]))
    time.steady = 0
    live_through(Notifier(kept[-1], kept.append), site, time, (20, []), (400, [LOST]))
    assert [message["message"].split()[:5] for message in web.heard[2:]] == [["This", "is", "over:", "The", "screen"]]


def test_what_a_receiver_refuses_is_sent_later_and_no_secret_is_told(web, time, caplog):
    caplog.set_level(logging.INFO)
    web.status = 500
    site = Site(alerts={"notify": f"json://me:hunter2@{web.place}/hunter2", "heartbeat": f"http://{web.place}/hunter2"})
    notifier, heartbeat = Notifier({}, lambda _: None), Heartbeat()
    heartbeat.tick(site.alerts.heartbeat, well=True)
    live_through(notifier, site, time, (310, [LOST]), (20, []))
    with pytest.raises(Problem, match=r"address 1 \(json\)") as refusal:
        send_test(site)
    assert "status 500" in heartbeat.notice.detail
    assert "could not be sent" in notifier.notice.detail
    assert "hunter2" not in f"{caplog.text} {heartbeat.notice} {notifier.notice} {refusal.value} {site}"

    web.status, web.heard = 200, []
    live_through(notifier, site, time, (900, []))
    assert [message["title"].split()[-1] for message in web.heard] == ["minutes", "ended"]
    assert notifier.notice is None


def test_a_heartbeat_that_gets_no_answer_is_a_notice(web):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        heartbeat = Heartbeat()
        heartbeat.tick(f"http://127.0.0.1:{deaf.getsockname()[1]}/hunter2", well=True)
    assert heartbeat.notice.detail == "alerts.heartbeat gets no answer."


@pytest.mark.parametrize("address", ["hunter2", "nonsense://hunter2", "mailto://", "json://[hunter2"])
def test_an_address_that_cannot_work_is_refused_without_being_repeated(address, caplog):
    with pytest.raises(Problem, match="item 1") as refusal:
        check_addresses([address])
    assert "hunter2" not in str(refusal.value) + caplog.text


def test_the_wall_beats_sends_a_test_and_does_not_wait_for_a_silent_receiver(web, tmp_path):
    site = tmp_path / "site.toml"
    site.write_text(f'[alerts]\nheartbeat = "http://{web.place}/ping"\nnotify = "json://{web.place}/hunter2"\n')
    (tmp_path / "walk.csv").write_text("id,t,x,y\n1,0,0,0\n1,900,9,9\n")
    web.answering.clear()
    with WallProcess("--site", site, "--source", tmp_path / "walk.csv", "--headless", "--size", "64x36") as wall:
        until(lambda: web.heard == ["/ping"])
        assert wall.picture().shape == (36, 64, 3)
        assert Client(wall.address).send("POST", "/api/alerts/test").status == 401
        web.answering.set()
        console = Client(wall.address, (tmp_path / "secret.txt").read_text().strip())
        assert console.send("POST", "/api/alerts/test").json == "The test was sent to address 1 (json)."
        assert web.heard[-1]["title"] == "leave a trace: a test"
        assert "hunter2" not in console.get("/health").text + console.get("/api/settings").text + wall.log
        assert wall.stop() == 0
