"""Install the committed project from a wheel built from its sdist, and from a git URL, and run the wall from each."""

import io
import re
import signal
import subprocess
import sys
import tempfile
import time
import urllib.request
from pathlib import Path

import numpy as np
from PIL import Image

ROOT = Path(__file__).resolve().parent.parent
DATA_FOLDERS = ("assets", "palettes", "shaders")
PATIENCE = 120
INK_LEVELS = 32  # from the background; dither and JPEG stay well below

fetch = urllib.request.build_opener(urllib.request.ProxyHandler({})).open


def run(*command, cwd=ROOT):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, timeout=10 * PATIENCE)
    assert done.returncode == 0, f"{command} failed:\n{done.stdout}{done.stderr}"
    return done.stdout


def has_ink(picture):
    return np.ptp(np.asarray(Image.open(picture).convert("RGB")), axis=(0, 1)).max() > INK_LEVELS


def check_data_folders(environment):
    [package] = environment.glob("lib/*/site-packages/installation")
    for name in run("git", "ls-files", *DATA_FOLDERS).splitlines():
        assert (package / name).is_file(), f"{name} was not installed"
        assert (package / name).resolve().is_relative_to(environment), f"{name} is a link out of the package"


def check_wall(program, folder):
    """A new site runs, serves its page with all that it links to, and draws the demo."""
    run(program, "init", folder, "--timezone", "Europe/Berlin", cwd=folder.parent)
    run(program, "doctor", "--site", "site.toml", "--source", "basler:emulator", cwd=folder)
    arguments = [
        "run",
        "--site",
        "site.toml",
        "--headless",
        "--size",
        "640x360",
        "--port",
        "0",
        "--screenshot",
        "a.png",
    ]
    with subprocess.Popen(
        [program, *arguments, "--duration", str(PATIENCE)], cwd=folder, stdout=subprocess.PIPE
    ) as wall:
        try:
            address = re.search(r"http://[\d.:]+", wall.stdout.readline().decode())[0]
            for page in ("/", "/console"):
                links = re.findall(r'static/[^"]+', fetch(address + page).read().decode())
                assert links and all(fetch(f"{address}/{link}").read() for link in links)
            assert "Kalender" in fetch(f"{address}/?lang=de").read().decode()
            while not has_ink(io.BytesIO(fetch(f"{address}/live.jpg").read())):
                time.sleep(0.5)
        finally:
            wall.send_signal(signal.SIGTERM)
    assert wall.returncode == 0
    assert has_ink(folder / "a.png")


def main(scratch):
    environment = scratch / "environment"
    run("git", "clone", "--quiet", ROOT, scratch / "source")
    run(sys.executable, "-m", "build", "--no-isolation", "--outdir", scratch, scratch / "source")  # sdist, then wheel
    [wheel] = scratch.glob("*.whl")
    # It gets only what the package declares, so a dependency that the tests happen to bring is missed here.
    run(sys.executable, "-m", "venv", "--without-pip", environment)
    pip = [sys.executable, "-m", "pip", "--python", environment / "bin/python"]
    for name, origin in {"wheel": f"{wheel}[basler]", "git URL": f"git+{ROOT.as_uri()}"}.items():
        pins = ROOT / "requirements/run.txt"
        run(*pip, "install", "--no-compile", "--constraint", pins, origin, cwd=scratch)
        check_data_folders(environment)
        check_wall(environment / "bin/leave-a-trace", scratch / f"site from {name}")
        run(*pip, "uninstall", "--yes", "leave-a-trace", cwd=scratch)
        print(f"Installed from the {name}, the wall runs.", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder).resolve())
