"""A real `leave-a-trace run` in a process of its own, for benchmarks and tests."""

import io
import json
import os
import signal
import subprocess
import sys
import tempfile
import time
import urllib.error
import urllib.request
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import Image

ROOT = Path(__file__).parents[2]
LOOPBACK = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def until(condition, timeout=120):
    """Wait for `condition` to give something true, and return that."""
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"still false after {timeout} s")
        time.sleep(0.05)
    return result


class WallProcess:
    """Returns once the first picture is shown. `prelude` is Python to run first in that process, to inject a fault."""

    def __init__(self, *arguments, prelude="", env=None, cwd=None, wait=True):
        program = f"{prelude}\nfrom installation.cli.main import main\nmain()"
        self._errors = tempfile.TemporaryFile("a+")  # noqa: SIM115
        began = time.monotonic()
        self.process = subprocess.Popen(
            [sys.executable, "-c", program, "run", "--port", "0", *map(str, arguments)],
            env={**os.environ, "PYTHONPATH": str(ROOT), **(env or {})},
            cwd=cwd,
            stdout=subprocess.PIPE,
            stderr=self._errors,
            text=True,
        )
        if not wait:
            return
        greeting = self.process.stdout.readline()
        self.startup_seconds = time.monotonic() - began
        if not greeting:
            raise RuntimeError(f"the wall did not start: {self.log}")
        self.address = greeting.split()[-1]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.communicate()
        self._errors.close()

    @property
    def log(self):
        self._errors.seek(0)
        return self._errors.read()

    def get(self, path):
        try:
            with LOOPBACK.open(self.address + path, timeout=60) as answer:
                return answer.status, answer.read()
        except urllib.error.HTTPError as refusal:
            with refusal:
                return refusal.code, refusal.read()

    def health(self):
        return json.loads(self.get("health")[1])

    def picture(self):
        jpeg = until(lambda: (answer := self.get("live.jpg"))[0] == 200 and answer[1])
        return np.asarray(Image.open(io.BytesIO(jpeg)))

    def stop(self):
        """Send SIGTERM, and return the exit status."""
        self.process.send_signal(signal.SIGTERM)
        return self.wait()

    def wait(self, timeout=300):
        return self.process.wait(timeout)

    def cpu_seconds(self):
        """With the children that have ended."""
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().rpartition(")")[2].split()
        return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")

    def holdings(self):
        folder = Path(f"/proc/{self.process.pid}")
        status = dict(line.split(":", 1) for line in (folder / "status").read_text().splitlines())
        return {
            "memory in MB": int(status["VmRSS"].split()[0]) // 1024,
            "threads": int(status["Threads"]),
            "file descriptors": len(list((folder / "fd").iterdir())),
            "GL objects": self.health()["gl_objects"],
        }


@contextmanager
def virtual_screen(size):
    """The name of a private X display of this size, given as WxH."""
    number, reply = os.pipe()
    arguments = ["Xvfb", "-displayfd", str(reply), "-screen", "0", f"{size}x24", "-nolisten", "tcp", "-noreset"]
    with subprocess.Popen(arguments, pass_fds=[reply], stderr=subprocess.DEVNULL) as server:
        os.close(reply)
        try:
            with os.fdopen(number) as pipe:
                yield f":{pipe.readline().strip()}"
        finally:
            server.terminate()


def table(header, rows):
    print("", f"| {' | '.join(header)} |", "|---" * len(header) + "|", sep="\n")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
