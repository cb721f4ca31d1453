import errno
import socket
from contextlib import closing

import cv2
import numpy as np
import pytest

from installation.config import Site, load_site
from installation.errors import Problem
from installation.geometry.lens import Lens
from installation.sensing.sensors import Sensors
from installation.setup.site_folder import create
from installation.wall.settings import SettingsFiles


@pytest.fixture
def site(tmp_path):
    (tmp_path / "palettes").mkdir()
    (tmp_path / "palettes/mine.toml").write_text('colours = ["navy", "gold"]')
    (tmp_path / "site.toml").write_text('[calendar]\npalettes = "palettes"\n')
    return tmp_path / "site.toml"


def save(files, path, text):
    path.write_text(text)
    files.poll()
    files.poll()


def test_colours_as_curators_type_them_in_notepad(site):
    files, palette = SettingsFiles(site), site.parent / "palettes/mine.toml"
    typed = '\ufeffColours = ["#F80", "ff8800", " Orange", "rgb(255, 136, 0)", "oklch(0.45201 0.31321 264.052)"]\r\n'
    save(files, palette, typed)
    assert files.current.palettes["mine"].colours == ("#ff8800", "#ff8800", "#ffa500", "#ff8800", "#0000ff")


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ('colours = ["navy", "glod"]', "colours, item 2"),
        ('name = "x"\ncolours = [navy]', "line 2"),
        ('colurs = ["navy"]', "did you mean 'colours'"),
        ("", "colours"),
    ],
)
def test_a_mistake_keeps_the_last_good_palette_and_is_named(site, text, named, caplog):
    files, palette = SettingsFiles(site), site.parent / "palettes/mine.toml"
    good = files.current.palettes
    save(files, palette, text)
    assert files.current.palettes == good
    assert "mine.toml" in caplog.text
    assert named in caplog.text
    save(files, palette, 'colours = ["black", "white"]')
    assert (files.notices, files.current.palettes["mine"].colours) == ([], ("#000000", "#ffffff"))


def test_a_site_file_caught_empty_while_it_is_saved_is_not_used(site):
    files, text = SettingsFiles(site), site.read_text()
    site.write_text("")
    files.poll()
    assert files.current.site.calendar.palettes
    save(files, site, text + "seed = 7")
    assert files.current.site.calendar.seed == 7


def test_a_mistake_in_the_site_file_keeps_the_settings_and_palettes_still_follow(site):
    files = SettingsFiles(site)
    save(files, site, "[display]\nfade = 'slow'")
    save(files, site.parent / "palettes/mine.toml", 'colours = ["black"]')
    assert "display.fade" in files.fault.detail
    assert files.current.palettes["mine"].colours == ("#000000",)


def test_a_broken_palette_does_not_keep_the_wall_from_starting(site):
    (site.parent / "palettes/mine.toml").write_text("colours = [")
    files = SettingsFiles(site)
    assert files.current.palettes
    assert not files.current.complete
    assert "mine.toml" in files.notices[0].words(private=False)


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("[camera]\nsorce = 'demo'", "did you mean 'source'"),
        ("[calendar]\ntimezone = 'Berlin'", "calendar.timezone"),
        ("[calendar]\nreset = '25:00'", "calendar.reset"),
        ("[floor]\nimage_points = [[0, 0]]", "four or more"),
        ("[outputs]\ntuio = 'nowhere'", "outputs.tuio"),
        ("[pins.someday]\nink = 'red'", "pins.someday"),
    ],
)
def test_a_bad_setting_is_named(site, text, named):
    site.write_text(text)
    with pytest.raises(Problem, match=named):
        load_site(site)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("{0} = true", "site.toml: an address stands"),
        ("[alerts]\n{0} = true", "alerts: an address stands"),
        ("[hours]\n{0} = 'closed'", "hours: an address stands"),
        ("[pins.{0}]", "pins: an address stands"),
        ("[web.about]\n{0} = 'x'", "web.about: an address stands"),
        ("[alerts.notify]\n{0} = true", "alerts.notify: this takes a list"),
        ("[{0}]\n[{0}]", "line 2.*twice"),
        ("alerts = {{ {0} = 1, {0} = 2 }}", "line 1.*twice"),
    ],
)
@pytest.mark.parametrize("address", ["json://127.0.0.1/hunter2", "me:hunter2@localhost", "example.org/hunter2"])
def test_an_address_typed_as_a_key_is_not_repeated(site, text, said, address):
    site.write_text(text.format(f'"{address}"'))
    with pytest.raises(Problem, match=said) as refusal:
        load_site(site)
    assert "hunter2" not in str(refusal.value)


SQUARE = "image_points = [[0, 0], [640, 0], [640, 480], [0, 480]]\nfloor_points = "


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("[camera]\nsource = 'demo:nonsense'", "nonsense"),
        ("[camera]\nsource = 'clip.mp5'", "clip.mp5"),
        ("[camera]\nsource = 'basler'\nlens = 'lense.yml'", "lense.yml"),
        ("[camera]\nsource = 'basler'\nlens = 'junk.yml'", "junk.yml"),
        ("[camera]\nsource = 'basler'\nempty_floor = 'emty.png'", "emty.png"),
        (f"[camera]\nsource = 'basler'\n[floor]\n{SQUARE}[[0, 0], [8, 6], [8, 0], [0, 6]]", "order"),
        ("[camera]\nsource = 'basler'\nempty_floor = 'junk.yml'", "junk.yml"),
        ("[camera]\nsource = 'rtsp://me:secret@/live'", "lacks the camera's name"),
        ("[archive]\nfolder = 'junk.yml/days'", "archive.folder"),
        ("[alerts]\nnotify = 'nobody'", "alerts.notify"),
    ],
)
def test_what_would_not_start_is_neither_adopted_nor_passed_for_saving(site, text, named):
    files, good = SettingsFiles(site), site.read_text()
    before = files.current.site
    (site.parent / "junk.yml").write_text("a: [")
    save(files, site, good + text)
    assert (files.current.site, files.fault.code) == (before, "site_file")
    assert named in files.fault.words(private=True)
    assert str(site.parent) not in files.fault.words(private=False)
    for refusing in (lambda: SettingsFiles(site), lambda: files.check(load_site(site))):
        with pytest.raises(Problem, match=named):
            refusing()
    save(files, site, good + "\n")
    assert files.fault is None


def test_a_web_host_that_is_not_this_machine_would_not_start(site, monkeypatch):
    def refuse(*_):
        raise OSError(errno.EADDRNOTAVAIL, "Cannot assign requested address")

    files = SettingsFiles(site)
    monkeypatch.setattr(socket.socket, "bind", refuse)
    save(files, site, site.read_text() + "[web]\nhost = '127.0.0.2'")
    assert "web.host is 127.0.0.2" in files.fault.words(private=True)


def test_a_heartbeat_may_hold_a_password_and_a_public_address_may_not(site):
    site.write_text("[alerts]\nheartbeat = 'http://me:secret@127.0.0.1/ping'")
    assert load_site(site).alerts.heartbeat == "http://me:secret@127.0.0.1/ping"
    site.write_text("[web]\npublic_url = 'http://me:secret@127.0.0.1'")
    with pytest.raises(Problem, match="no public web address"):
        load_site(site)


def test_a_file_that_the_site_names_is_missed_at_once(site):
    (clip := site.parent / "clip.mp4").touch()
    site.write_text(site.read_text() + "[camera]\nsource = 'clip.mp4'")
    files = SettingsFiles(site)
    clip.unlink()
    files.poll(), files.poll()
    assert "would not start again" in files.fault.words(private=False)


def test_a_source_on_the_command_line_excuses_the_sites_own_but_not_a_new_mistake(site):
    site.write_text(site.read_text() + "[camera]\nsource = 'elsewhere.mp4'")
    files = SettingsFiles(site, "demo")
    save(files, site, site.read_text().replace("elsewhere.mp4", "demo:nonsense"))
    assert "nonsense" in files.fault.detail


def test_real_cameras_wait_for_the_next_start_where_the_demo_runs_but_the_rest_does_not(site):
    files = SettingsFiles(site)
    save(files, site, site.read_text() + "[camera]\nsource = 'basler:emulator'\n[display]\nfade = 2")
    assert (files.current.site.camera.source, files.current.site.display.fade) == ("demo", 2)
    assert (files.fault, [notice.code for notice in files.notices]) == (None, ["restart"])


@pytest.fixture
def clip(tmp_path):
    (tmp_path / "clip").mkdir()
    for number in range(3):
        cv2.imwrite(tmp_path / f"clip/{number}.png", np.full((90, 160, 3), 100 + number, np.uint8))
    return tmp_path / "clip"


def test_a_site_made_for_a_clip_plays_it_again_and_again(tmp_path, clip):
    create(tmp_path / "new", str(clip), "UTC")
    with closing(Sensors(load_site(tmp_path / "new/site.toml"), speed=np.inf)) as sensors:
        sensors.start()
        while sensors.reports[0].frames < 10:
            sensors.take(1)
            assert not sensors.finished


def test_a_lens_must_fit_the_running_pictures_and_is_read_again_when_its_file_changes(site, clip):
    def calibrate(size, focal):
        Lens(size, (focal, focal), (80, 45), (0, 0, 0, 0)).save(site.parent / "lens.yml", error_px=0)
        for _ in range(3):  # the first two find the site file, and with it the name of the lens file
            files.poll(sensors)
        sensors.configure(files.current.site)

    site.write_text(site.read_text() + "[camera]\nsource = 'clip'\n")
    files = SettingsFiles(site)
    with closing(Sensors(files.current.site)) as sensors:
        site.write_text(site.read_text() + "lens = 'lens.yml'")
        calibrate((1920, 1080), 100)
        assert "the camera gives 160x90" in files.fault.detail
        calibrate((160, 90), 100)
        calibrate((160, 90), 120.5)
        assert (files.fault, sensors.rig.cameras[0].lens.focal) == (None, (120.5, 120.5))


def basler(source, exposure_ms):
    return Site(camera={"source": f"basler:{source}", "exposure_ms": exposure_ms})


def test_an_exposure_that_comes_with_a_new_source_is_checked_if_that_camera_is_there(site):
    files = SettingsFiles(site)
    with closing(Sensors(files.current.site)) as sensors:
        with pytest.raises(Problem, match=r"exposure_ms is 1e\+09, but this camera takes"):
            files.check(basler("emulator", 1e9), sensors)
        files.check(basler("emulator", 8), sensors)
        files.check(basler("0815-0099", 1e9), sensors)


def test_a_new_source_that_cannot_be_opened_is_checked_on_the_camera_that_it_may_stand_for(site):
    files = SettingsFiles(site)
    with closing(Sensors(basler("emulator", 8))) as sensors:
        sensors.check()
        with pytest.raises(Problem, match="this camera takes"):
            files.check(basler("0815-0099", 1e9), sensors)
        files.check(basler("0815-0099", 9), sensors)


def test_an_area_saved_for_the_demo_takes_effect(site):
    files = SettingsFiles(site)
    with closing(Sensors(files.current.site)) as sensors:
        save(files, site, site.read_text() + "[floor]\narea = [[1, 1], [9, 1], [9, 7]]")
        sensors.configure(files.current.site)
        assert sensors.floor.outline == ((1, 1), (9, 1), (9, 7))


def test_a_path_that_the_system_refuses_is_a_mistake_like_any_other(site):
    files, text = SettingsFiles(site), site.read_text()
    save(files, site, text + f'[camera]\nsource = "{"x" * 300}.mp4"')
    assert (files.fault.code, files.current.site.camera.source) == ("site_file", "demo")
