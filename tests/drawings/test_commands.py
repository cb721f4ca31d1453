"""`analyse` and `learn`, as users call them."""

import csv
import math

import numpy as np
import pytest
from PIL import Image

from installation.archive.folder import Archive
from installation.cli.main import main
from installation.formats.track_files import write_tracks
from tests.archive import days
from tests.support import walks

HEADER = "track_id,drawn,score,t_start,t_end,n_points,d_fit,dist,c_rect,c_main,normality,atypical,markov,pursuit"
HEADER += ",d_curve,partner"


@pytest.fixture
def heart_span(tmp_path, monkeypatch):
    """Writes day.csv, in which track 70 draws a heart, into the current folder."""
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    heart, span = walks.drawing(walks.placed(walks.heart(), 4), rng, track_id=70, start=700)
    write_tracks(
        [heart, *(walks.crossing(rng, track_id=n, start=10 * n, hz=4) for n in range(70))], tmp_path / "day.csv"
    )
    return span


def leave_a_trace(line):
    with pytest.raises(SystemExit) as exit:
        main(line.split())
    return exit.value.code


def rows_of(path):
    assert path.read_text().splitlines()[0] == HEADER
    with path.open() as file:
        rows = list(csv.DictReader(file))
    for row in rows:
        assert all(math.isfinite(float(cell)) for cell in row.values() if cell)
        assert bool(row["t_start"]) == bool(row["t_end"]) == (row["drawn"] == "1")
    return rows


def test_analyse_writes_a_row_for_each_track_a_plot_and_the_reasons(command, heart_span, tmp_path):
    done = command("analyse", "day.csv", "-o", "verdicts.csv", "--plot", "plot.png", "--explain")
    rows = rows_of(tmp_path / "verdicts.csv")
    assert [row["track_id"] for row in rows] == [str(n) for n in range(71)]
    assert [row["drawn"] for row in rows] == ["0"] * 70 + ["1"]
    assert (float(rows[70]["t_start"]), float(rows[70]["t_end"])) == pytest.approx(heart_span, abs=1.5)
    assert min(rows, key=lambda row: float(row["pursuit"])) == rows[70]
    assert "Track 70: Drew a figure" in done.stdout
    assert "0.05% threshold needs 2,000" in done.stdout
    plot = np.array(Image.open(tmp_path / "plot.png"), dtype=int)
    blue = plot[..., 2] - plot[..., 0] > 60
    assert [panel.any() for half in np.vsplit(blue, 2) for panel in np.hsplit(half, 3)] == [1, 1, 0, 0, 0, 1]
    detour = np.hsplit(np.vsplit(plot, 2)[0], 3)[2]
    assert (detour[..., 0] - detour[..., 1] > 150).sum() > 500  # the strangest pair, in red


def test_both_halves_of_a_drawing_by_two_are_drawn_and_name_each_other(data, tmp_path):
    assert leave_a_trace(f"analyse {data.parent}/cases/play/friends.csv -o {tmp_path}/verdicts.csv") == 0
    first, second, *others = rows_of(tmp_path / "verdicts.csv")
    assert [(row["drawn"], row["partner"]) for row in (first, second)] == [("1", "2"), ("1", "1")]
    assert not any(row["partner"] for row in others)


def test_the_criteria_of_a_box_by_hand(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "box.csv").write_text("track_id,t,x,y\n1,0,0,0\n1,8,8,0\n1,10,8,2\n1,18,0,2\n")
    assert leave_a_trace("analyse box.csv -o verdicts.csv") == 0
    (row,) = rows_of(tmp_path / "verdicts.csv")
    assert [float(row[name]) for name in ("n_points", "d_fit", "dist", "c_rect", "c_main")] == [4, 1, 18, 20, 4]


def test_a_log_likelihood_that_a_short_track_does_not_have_stays_empty(heart_span, tmp_path):
    with (tmp_path / "day.csv").open("a") as file:
        file.write("99,900,1,1\n99,901,2,1\n")
    assert leave_a_trace("analyse day.csv -o verdicts.csv") == 0
    *long, short = rows_of(tmp_path / "verdicts.csv")
    assert (short["markov"], short["pursuit"]) == ("", "")
    assert all(float(row["markov"]) < 0 and float(row["pursuit"]) < 0 for row in long)


def test_today_is_the_archives_latest_day(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "There is no day" in leave_a_trace("analyse today -o verdicts.csv --data archive")
    archive = Archive(tmp_path / "archive")
    days.record(archive, days.MONDAY, days.after(1))
    archive.withdraw(days.after(1), 2)
    assert leave_a_trace("analyse Today -o verdicts.csv --data archive") == 0
    assert [row["track_id"] for row in rows_of(tmp_path / "verdicts.csv")] == ["1", "3"]


def test_learnt_models_and_the_curators_choice_decide_atypical(heart_span, tmp_path):
    write_tracks(
        [walks.walk([(0, 1), (15, 11), (15, 1), (1, 11), (1, 1)], np.random.default_rng(0))], tmp_path / "a.csv"
    )
    (tmp_path / "site.toml").write_text('[drawings]\natypical_model = "pursuit"')
    assert leave_a_trace("learn day.csv day.csv -o models.npz") == 0
    for options, atypical in [
        ("--site site.toml", "0"),
        ("--models models.npz", "0"),
        ("--models models.npz --site site.toml", "1"),
    ]:
        assert leave_a_trace(f"analyse a.csv -o verdicts.csv {options}") == 0
        assert rows_of(tmp_path / "verdicts.csv")[0]["atypical"] == atypical


@pytest.mark.parametrize(
    ("table", "points"),
    [
        ("", []),
        ("1,0,2,2", [1]),
        ("1,2,2,0\n1,0,0,0\n1,1,1,0\n1,1,1,0", [3]),
        ("\n".join(f"1,{t},5,5" for t in range(100)), [100]),
        ("1,0,0,0\n1,1,1,0\n1,2,9000000,0\n1,3,3,0\n1,90000000,4,0", [5]),
    ],
    ids=["no rows", "one point", "unordered and repeated times", "never moves", "outlier and gap"],
)
def test_odd_tracks_get_verdicts_and_a_plot(table, points, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "odd.csv").write_text(f"track_id,t,x,y\n{table}\n")
    assert leave_a_trace("analyse odd.csv -o verdicts.csv --plot plot.jpg") == 0
    rows = rows_of(tmp_path / "verdicts.csv")
    assert [(int(row["n_points"]), row["drawn"], row["atypical"]) for row in rows] == [(n, "0", "0") for n in points]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("analyse day.csv -o day.csv", "being read"),
        ("analyse day.csv -o verdicts.xlsx", ".csv"),
        ("analyse day.csv -o verdicts.csv --plot plot.pdf", ".png"),
        ("analyse day.csv -o verdicts.csv --plot absent/plot.png", "does not exist"),
        ("analyse 04.01.2027 -o verdicts.csv", "such as 2027-01-04"),
        ("analyse . -o verdicts.csv", "Give a track file"),
        ("withdraw 17", "withdraw today 17"),
        ("init day.csv", "is a file"),
        ("analyse day.csv -o verdicts.csv --models day.csv", "holds no models"),
        ("analyse day.csv -o verdicts.csv --models absent.npz", "absent.npz"),
        ("analyse 2027-01-04 -o verdicts.csv --data .", "2027-01-04"),
        ("learn day.csv -o day.csv", ".npz"),
    ],
)
def test_a_mistake_gets_a_message_and_changes_nothing(line, words, heart_span, tmp_path):
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert words in leave_a_trace(line)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
