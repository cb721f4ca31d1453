import math
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

from installation.archive.lookup import open_day
from installation.archive.published import WORKBENCH
from installation.cli.main import build
from installation.config import Site
from installation.errors import Problem
from installation.export import day_files
from installation.formats.track_files import read_tracks, write_tracks
from installation.model import Day, Floor, Moderation
from installation.scene.compose import compose
from installation.scene.styles import Stylist
from tests.archive.days import FLOOR, MONDAY, after, ended, record, same, sample, style, ten_on, walk

SITE = Site.model_validate({"calendar": {"timezone": "UTC"}})
TEN = ten_on(MONDAY)


def ids_in(path):
    return [track.id for track in read_tracks(path)]


@pytest.mark.parametrize("name", day_files.DOWNLOADS)
def test_a_withdrawn_track_leaves_a_download_at_once_and_can_come_back(monday, name):
    path = day_files.make(monday, SITE, MONDAY, name)
    assert day_files.fresh(monday, SITE, MONDAY, name) == path and ids_in(path) == [1, 2, 3]
    monday.withdraw(MONDAY, 3)
    assert not path.exists() and day_files.fresh(monday, SITE, MONDAY, name) is None
    assert ids_in(day_files.make(monday, SITE, MONDAY, name)) == [1, 2]
    assert list(monday.overview(MONDAY).arrivals) == [1, 2] and monday.overview(MONDAY).drawings[0].withdrawn
    monday.withdraw(MONDAY, 3, undo=True)
    assert ids_in(day_files.make(monday, SITE, MONDAY, name)) == [1, 2, 3]


def test_a_file_that_was_being_made_during_a_withdrawal_is_made_again(monday, monkeypatch):
    def withdraw_meanwhile(tracks, path):
        write_tracks(tracks, path)
        monday.withdraw(MONDAY, 3)
        assert day_files.fresh(monday, SITE, MONDAY, path.name) is None

    monkeypatch.setattr(day_files, "write_tracks", withdraw_meanwhile)
    assert ids_in(day_files.make(monday, SITE, MONDAY, "tracks.csv")) == [1, 2]
    assert not any((monday.folder / WORKBENCH).iterdir())


def test_a_withdrawn_drawing_leaves_the_picture_and_the_gallery(monday):
    def inked_on_the_right():
        pixels = np.asarray(Image.open(day_files.make(monday, SITE, MONDAY, day_files.THUMBNAIL)))
        return pixels[:, 700:, 0].max() > 100

    crop = day_files.drawing_name(3, 0, ".png")
    assert inked_on_the_right() and Image.open(day_files.make(monday, SITE, MONDAY, crop)).getextrema()[0][1] > 200
    monday.withdraw(MONDAY, 3)
    assert not inked_on_the_right()
    with pytest.raises(day_files.NotPublished):
        day_files.fresh(monday, SITE, MONDAY, crop)


@pytest.mark.parametrize(
    "name", ["../day.sqlite", ".sources.json", "drawing-1-0.png", "drawing-3-1.svg", "drawing-03-0.png", ""]
)
def test_only_published_names_are_handed_out(monday, name):
    with pytest.raises(day_files.NotPublished):
        day_files.make(monday, SITE, MONDAY, name)


def test_todays_files_are_good_for_a_while_and_drawings_until_they_change(monday, recorder, monkeypatch):
    crop = day_files.make(monday, SITE, MONDAY, day_files.drawing_name(3, 0, ".svg"))
    path = day_files.make(monday, SITE, MONDAY, day_files.XML)
    recorder.show(style(), FLOOR)
    recorder.record(ended(walk(4, TEN)))
    assert recorder.flush(60)
    for age, expected in (1, path), (11, None), (-5, None):
        monkeypatch.setattr(day_files.clock, "unix", lambda age=age: path.stat().st_mtime + age)
        assert day_files.fresh(monday, SITE, MONDAY, day_files.XML) == expected
        assert day_files.fresh(monday, SITE, MONDAY, day_files.XML, exact=True) is None
    assert day_files.fresh(monday, SITE, MONDAY, crop.name) == crop


def test_a_wipe_takes_all_that_is_recorded_off_the_wall_and_keeps_the_archive(monday, recorder):
    assert monday.clear(MONDAY) == sample()[2].t[-1]
    assert not compose(monday.read(MONDAY), SITE.display, day_files.closing_time(monday.read(MONDAY))).tracks
    recorder.show(style(), FLOOR)
    recorder.record(ended(walk(4, TEN + 4000)))
    same(compose(recorder.read(MONDAY), SITE.display).tracks, [walk(4, TEN + 4000)])
    monday.undo_clear(MONDAY)
    assert len(compose(recorder.read(MONDAY), SITE.display).tracks) == 4
    with pytest.raises(Problem, match="nothing to undo"):
        monday.undo_clear(MONDAY)


def test_a_newcomer_never_inherits_the_withdrawal_of_a_lost_track(monday, recorder):
    monday.withdraw(MONDAY, 3)
    monday.store_path(MONDAY).write_bytes(b"")
    assert recorder.resume(MONDAY).highest_id == 3


def test_a_replayed_files_negative_id_can_be_withdrawn(monday, recorder):
    recorder.show(style(), FLOOR)
    recorder.record(ended(walk(-4, TEN)))
    assert recorder.flush(60)
    monday.withdraw(MONDAY, -4)
    assert [track.id for track in monday.read(MONDAY).published] == [1, 2, 3]


def test_decisions_made_at_once_are_all_kept(monday):
    with ThreadPoolExecutor(3) as curators:
        list(curators.map(lambda track_id: monday.withdraw(MONDAY, track_id), [1, 2, 3] * 5))
    assert monday.moderation(MONDAY).withdrawn == {1, 2, 3}


@pytest.mark.parametrize(("clears", "last"), [((), 99), ((TEN + 20_000,), 100)])
def test_the_days_picture_is_not_left_to_a_night_guard(clears, last):
    tracks = [*(walk(number, TEN + number) for number in range(100)), walk(100, TEN + 50_000)]
    assert day_files.closing_time(Day(style(), FLOOR, tracks, {}, Moderation(clears=clears))) == tracks[last].t[-1]
    assert math.isfinite(day_files.closing_time(Day(style(), FLOOR)))


def test_moderation_and_export_on_the_command_line(monday, tmp_path, monkeypatch):
    def command(line):
        return CliRunner().invoke(build(), [*line.split(), "--site", "site.toml"], catch_exceptions=False).stdout

    monkeypatch.chdir(tmp_path)
    (tmp_path / "site.toml").write_text('[calendar]\ntimezone = "UTC"')
    with pytest.raises(Problem, match="no track 9"):
        command("withdraw 2027-01-04 9")
    command("withdraw today 3")
    assert command("withdraw").splitlines() == [
        "2027-01-04: 1 drawing",
        "track 3       11:00:20 to 11:00:31  withdrawn",
    ]
    command("clear")
    assert command("export 2027-01-04 -o day.xml") == "Wrote 2 tracks to day.xml.\n"
    assert ids_in(tmp_path / "day.xml") == [1, 2]
    with pytest.raises(Problem, match="being read"):
        command("export day.xml -o archive/../day.xml")
    command("withdraw 2027-01-04 3 --undo")
    assert monday.moderation(MONDAY) == Moderation(clears=(sample()[2].t[-1],))


def test_a_day_and_its_export_open_in_the_colours_shown_unless_others_are_asked_for(archive, tmp_path):
    record(archive, MONDAY, after(1))
    write_tracks(sample(), tmp_path / "monday.csv")
    for argument in "2027-01-04", str(tmp_path / "monday.csv"):
        assert replace(open_day(argument, SITE, archive.folder, judged=False).style, highlight_mode=None) == style()
    tuesday = open_day("2027-01-04", SITE, archive.folder, after(1)).style
    assert (tuesday.date, tuesday.background) == (after(1), style().ink)
    with pytest.raises(Problem, match="not a date"):
        open_day("2027-02-30", SITE, archive.folder)


def test_a_track_file_opens_in_its_own_days_style_and_is_judged(tmp_path):
    write_tracks(sample(after(2)), tmp_path / "day.csv")
    day = open_day(str(tmp_path / "day.csv"), SITE, None)
    assert (day.style, day.floor) == (Stylist(SITE).style(after(2)), Floor.around(day.tracks))
    assert [verdict.drawn for verdict in day.verdicts.values()] == [False, False, True]
    corners = [[0, 0], [20, 0], [20, 10], [0, 10]]
    site = Site.model_validate({"floor": {"image_points": (np.array(corners) * 50).tolist(), "floor_points": corners}})
    day = open_day(str(tmp_path / "day.csv"), site, None, judged=False)
    assert sorted(map(list, day.floor.outline)) == sorted(corners) and not day.verdicts


def test_a_picture_is_made_again_when_the_wall_is_turned(monday):
    turned = Site.model_validate({"display": {"rotate": 180}})
    for name, kept in (day_files.TILE, False), (day_files.XML, True):
        day_files.make(monday, SITE, MONDAY, name)
        assert bool(day_files.fresh(monday, turned, MONDAY, name)) == kept
