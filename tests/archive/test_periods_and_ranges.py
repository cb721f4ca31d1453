"""A day remembers its looks, its floors and when the wall could see; and several days can be read as one."""

from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

from installation.archive.lookup import each_day, open_day, open_tracks
from installation.archive.recorder import Recorder
from installation.atypical.models import Models
from installation.cli.main import build
from installation.config import Site
from installation.errors import Problem
from installation.export import day_files
from installation.formats.track_files import read_tracks
from installation.geometry.rig import Rig
from installation.jobs import daily
from installation.model import Step
from installation.scene.compose import compose
from tests.archive.days import FLOOR, MONDAY, after, drawn, ended, record, same, sample, style, ten_on, walk

SITE, TEN = Site(), ten_on(MONDAY)


def floor_of(scale=1, **more):
    corners = np.array([[0, 0], [16, 0], [16, 9], [0, 9]])
    points = {"image_points": (corners * 50).tolist(), "floor_points": (corners * scale).tolist()}
    return Rig.from_site(Site.model_validate({"floor": points | more})).floor


@pytest.fixture
def recalibrated(archive):
    """Tracks 1 and 2 under the first floor points, of which 2 with a new area, and track 3 under others."""
    recorder = Recorder(archive)
    for number, floor in enumerate([floor_of(), floor_of(area=[[0, 0], [9, 0], [9, 9]]), floor_of(2)], 1):
        recorder.show(style(), floor)
        recorder.record(Step(TEN + 100 * number - 1))
        recorder.record(ended(track := walk(number, TEN + 100 * number, 120)), [drawn(track)])
    recorder.close()
    return archive


def test_a_moment_has_the_look_that_it_had_also_after_a_restart(monday):
    evening = replace(style(), fade=0.05, highlight_fade=2.0, tips=False, highlight_mode="off")
    recorder = Recorder(monday)
    recorder.show(evening, FLOOR)
    recorder.record(Step(TEN + 9 * 3600))
    recorder.close()
    day = monday.read(MONDAY)
    assert [compose(day, SITE.display, TEN + hours * 3600).style for hours in (1, 5, 9)] == [style(), style(), evening]
    assert [list(compose(day, SITE.display, TEN + hours * 3600).highlights) for hours in (5, 9)] == [[3], []]
    assert open_day(str(MONDAY), SITE, monday.folder, after(1)).at(TEN).style.date == after(1)


def test_each_track_keeps_its_floor_and_comes_back_with_it(recalibrated):
    day = recalibrated.read(MONDAY)
    assert [[track.id for track in part.tracks] for part in day.parts] == [[1, 2], [3]]
    assert (day.floor, day.at(TEN + 150).floor) == (floor_of(2), floor_of())
    assert [track.id for track in compose(day, SITE.display, TEN + 250).tracks] == [1, 2]
    assert len(recalibrated.overview(MONDAY).arrivals) == len(recalibrated.overview(MONDAY).drawings) == 3
    recorder = Recorder(recalibrated)
    assert [track.id for track in recorder.resume(MONDAY, floor_of()).day.tracks] == [1, 2]
    assert not recorder.resume(MONDAY, floor_of(3)).day.tracks
    recorder.close()


def test_no_file_and_no_model_mixes_two_floors(recalibrated, tmp_path):
    arguments = ["export", "today", "--data", str(recalibrated.folder), "-o", str(tmp_path / "day.1.csv.gz")]
    assert "other floor points" in CliRunner().invoke(build(), arguments, catch_exceptions=False).stdout
    files = [tmp_path / "day.1.csv.gz", tmp_path / "day.1-floor1.csv.gz"]
    files += [day_files.make(recalibrated, SITE, MONDAY, name) for name in ("tracks.xml", "tracks-floor1.xml")]
    assert [[track.id for track in read_tracks(path)] for path in files] == [[3], [1, 2]] * 2
    dict(daily.due(recalibrated, SITE, after(1)))[daily.LEARNING]()
    assert Models.load(recalibrated.models_path).tracks == 1


def test_good_models_of_other_floor_points_give_way(recalibrated, monkeypatch):
    monkeypatch.setattr("installation.atypical.models.TRACKS_FOR_RAREST", 3)
    old = Models.learn(walk(number, 0, 120) for number in range(3))
    for floor, tracks in (floor_of(2), 3), (floor_of(), 1):
        replace(old, floor=floor).save(recalibrated.models_path)
        recalibrated.write_note("models", None)
        dict(daily.due(recalibrated, SITE, after(1)))[daily.LEARNING]()
        assert ((found := Models.load(recalibrated.models_path)).tracks, found.floor) == (tracks, floor_of(2))


def test_the_times_at_which_the_wall_saw_are_kept_and_neither_a_jump_nor_a_restart_is_covered(archive):
    runs = [
        [(0, "live"), (600, "live"), (700, "blind"), (900, None), (901, "live"), (905, "live")],
        [(2000, "resting")],
    ]
    for steps in runs:
        recorder = Recorder(archive)
        recorder.show(style(), FLOOR)
        for t, state in steps:
            recorder.record(Step(TEN + t), (), state)
        recorder.close()
    spans = [(start - TEN, end - TEN, state) for start, end, state in archive.overview(MONDAY).states]
    assert spans == [(0, 600, "live"), (600, 700, "blind"), (901, 905, "live"), (2000, 2000, "resting")]


def test_a_range_is_its_days_one_after_another_with_distinct_ids(archive):
    record(archive, MONDAY, after(1), after(3), after(4))
    archive.withdraw(after(1), 2)
    dates = f"{MONDAY}..{after(3)}"
    assert [day.style.date for day in each_day(dates, SITE, archive.folder)] == [MONDAY, after(1), after(3)]
    tracks = open_tracks(dates, SITE, archive.folder)
    assert [track.id for track in tracks[2:5]] == [202701040000003, 202701050000001, 202701050000003]
    day = open_day(dates, SITE, archive.folder)
    tuesday = compose(day, SITE.display, ten_on(after(1)) + 7200)
    assert tuesday.style == style(after(1)) and list(tuesday.highlights) == [202701050000003]
    same(tuesday.tracks, [replace(track, id=202701050000000 + track.id) for track in sample(after(1))[::2]])
    assert len(open_tracks(f"{after(3)}..today", SITE, archive.folder)) == 6


@pytest.mark.parametrize(
    ("dates", "message"),
    [
        ("2027-01-05..2027-01-04", "backwards"),
        ("2028-01-01..2028-12-31", "no day from"),
        ("2027-01-04..", "not a date"),
    ],
)
def test_a_bad_range_is_refused_in_words(monday, dates, message):
    with pytest.raises(Problem, match=message):
        open_tracks(dates, SITE, monday.folder)


def test_a_morning_is_rendered_on_its_own_floor_although_nobody_walked_on_the_new_one(monday, tmp_path):
    recorder = Recorder(monday)
    recorder.show(style(), floor_of(2))
    recorder.record(Step(TEN + 9 * 3600))
    recorder.close()
    (site := tmp_path / "site.toml").write_text('[calendar]\ntimezone = "UTC"')
    line = ["render", "today", "--at", "11:01", "--size", "160x90", "--site", str(site), "-o", str(tmp_path / "a.png")]
    assert not CliRunner().invoke(build(), line, catch_exceptions=False).stderr
    assert np.asarray(Image.open(tmp_path / "a.png"))[..., 0].max() > 100
