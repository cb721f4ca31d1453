import os
import re
import shlex
import socket
import subprocess
import sys
import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from installation import files, tomlfile
from installation.config import Site, load_site
from installation.errors import Problem
from installation.scene.palettes import palette_folder, read_palettes
from installation.setup.site_folder import create
from tests.support.walls import until
from tests.support.web import Client


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_new_site_has_its_own_palettes_seed_zone_and_secret(command, tmp_path):
    command("init", "walls/one", "--source", "basler:4711", env={"TZ": "Asia/Tokyo"})
    create(tmp_path / "two", None, "europe/berlin")
    one, two = (load_site(tmp_path / name / "site.toml") for name in ("walls/one", "two"))
    assert (one.camera.source, one.calendar.timezone) == ("basler:4711", "Asia/Tokyo")
    assert (two.camera.source, two.calendar.timezone) == ("demo", "Europe/Berlin")
    assert one.calendar.seed != two.calendar.seed
    assert palette_folder(one) == tmp_path / "walls/one/palettes"
    assert read_palettes(palette_folder(one)) == read_palettes(files.shipped("palettes"))
    assert one.web.secret_file.stat().st_mode & 0o777 == 0o600
    assert one.web.secret_file.read_text() != two.web.secret_file.read_text()


def test_the_site_file_shows_every_setting_in_a_form_that_works(tmp_path):
    create(tmp_path, None, "UTC")
    text = re.sub(r"(?m)^# (?=[\w-]+ = )", "", (tmp_path / "site.toml").read_text())
    tomlfile.parse(Site, text, tmp_path / "site.toml")
    shown = tomllib.loads(text)
    assert shown.keys() == Site.model_fields.keys() - {"cameras"}  # which cannot stand beside [camera]
    assert "[[cameras]]" in text
    for table in shown.keys() - {"pins", "hours"}:
        assert shown[table].keys() == Site.model_fields[table].annotation.model_fields.keys()


def test_nothing_is_ever_overwritten(tmp_path):
    create(tmp_path, None, "UTC")
    (tmp_path / "site.toml").write_text("# Mine\n")
    next((tmp_path / "palettes").iterdir()).unlink()
    before = contents(tmp_path)
    with pytest.raises(Problem, match="nothing was changed"):
        create(tmp_path, None, None)
    assert contents(tmp_path) == before

    (tmp_path / "leave-a-trace.service").unlink()
    with pytest.raises(Problem, match="nothing was changed"):
        create(tmp_path, "basler", None)
    assert [name for name, new in create(tmp_path, None, None).items() if new] == ["leave-a-trace.service"]
    assert contents(tmp_path) == before


@pytest.mark.parametrize(
    ("name", "source", "zone", "reason"),
    [("a", "gone.avi", "UTC", "no file"), ("a", None, "Mars", "not a time zone"), ("a\nUser=b", None, "UTC", "unit")],
)
def test_a_refused_site_leaves_nothing_behind(tmp_path, name, source, zone, reason):
    with pytest.raises(Problem, match=reason):
        create(tmp_path / name, source, zone)
    assert not any(tmp_path.iterdir())


def test_footage_is_found_from_the_site(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "frames").mkdir()
    create(tmp_path / "site", "frames", "UTC")
    assert load_site(tmp_path / "site/site.toml").camera.source == str(tmp_path / "frames")


@given(password=st.text("a$%\"'\\#{}ü ", max_size=8))
def test_a_stream_keeps_its_password_exact_and_private(tmp_path_factory, password):
    folder, url = tmp_path_factory.mktemp("site"), f"rtsp://wall:{password}@127.0.0.1/live"
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(os, "fsync", lambda _: None)
        create(folder, url, "UTC")
    assert load_site(folder / "site.toml").camera.source == url
    assert (folder / "site.toml").stat().st_mode & 0o777 == 0o600


def test_systemd_accepts_the_units_and_reads_awkward_paths_whole(tmp_path, monkeypatch):
    folder = tmp_path / "Große Halle 100%n"
    folder.mkdir()
    (folder / "python").symlink_to(sys.executable)
    monkeypatch.setattr(sys, "executable", str(folder / "python"))
    create(folder / '$HOME "a" \\n', None, "UTC")
    units = [*folder.glob("*/*.service"), files.shipped("assets") / "leave-a-trace-screen.service"]

    def verify(level):
        env = {**os.environ, "SYSTEMD_LOG_LEVEL": level}
        done = subprocess.run(["systemd-analyze", "verify", *units], env=env, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout + done.stderr

    assert "leave-a-trace" not in verify("warning")
    understood = verify("debug").partition("-> Unit leave-a-trace.service")[2]
    for line in ("Type: notify", "Restart: always", "WatchdogSec: 1min 30s"):
        assert line in understood
    # systemd prints the words as a shell would need them, and turns $$ into $ only when it starts the program.
    assert f'"{folder}/python" -m installation run --site "{folder}/\\$\\$HOME \\"a\\" \\\\n/site.toml"' in understood


def test_the_units_command_runs_the_new_site_and_reports_to_systemd(tmp_path, display):
    folder = tmp_path / "our wall"
    create(folder, "basler:emulator", "UTC")
    unit = dict(re.findall(r"(?m)^(\w+)=(.*)", (folder / "leave-a-trace.service").read_text()))
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(f"\0leave-a-trace-{os.getpid()}")
        systemd.settimeout(120)
        env = {**os.environ, "DISPLAY": display, "NOTIFY_SOCKET": f"@leave-a-trace-{os.getpid()}"}
        arguments = [*shlex.split(unit["ExecStart"]), "--port", "0"]
        with subprocess.Popen(arguments, cwd="/", env=env, stdout=subprocess.PIPE, text=True) as wall:
            try:
                for wanted in (b"READY=1", b"WATCHDOG=1"):
                    assert wanted in (systemd.recv(99) for _ in range(500))
                address = re.search(r"http://[\d.:]+", wall.stdout.readline())[0]
                console = Client(address, (folder / "secret.txt").read_text().strip())
                # The wall is ready before its camera is, and until then there is no floor to show.
                until(lambda: console.get("/api/floor").status == 200)
            finally:
                wall.terminate()
    assert wall.returncode == 0
    assert any(folder.glob("archive/*/*/day.sqlite"))
