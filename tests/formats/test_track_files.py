import datetime as dt
import gzip
import os
import random
import threading
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from installation.errors import Problem
from installation.formats import table, track_files
from installation.formats.hints import TableHints
from installation.formats.points import in_order, points_of, tracks_of
from installation.formats.track_files import is_track_file, read_tracks, write_tracks
from installation.model import Track
from tests.archive.days import sample, walk

CLEAN = "track_id,t,x,y\n1,10.556,14.647,1.0374\n1,1010.5,0.4,-1.185\n1203,7,-3.25,7\n"
POINTS = [[1, 10.556, 14.647, 1.0374], [1, 1010.5, 0.4, -1.185], [1203, 7, -3.25, 7]]
HEADER, *ROWS = CLEAN.splitlines()
SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")
CELLS = ["1", "20", " 3", '"4"', "5e0", "6.0", "1.5", "0:00:07", "", "#"] + ["8"] * 20
XML = '<tracks>\n<track id="1">\n<point t="1" x="2" y="3"/>\n</track>\n</tracks>'


@pytest.fixture
def read(tmp_path):
    def read(content, name="tracks.csv", zone=dt.UTC, columns="", **hints):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        given = TableHints(tuple(filter(None, columns.split(","))), **hints)
        return points_of(read_tracks(tmp_path / name, zone, given))

    return read


def lines(*rows):
    return "\n".join(rows) + "\n"


SPELLINGS = {
    "clean": CLEAN,
    "semicolons and decimal commas": SEMICOLONS,
    "semicolons and decimal points": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "tabs and decimal commas": SEMICOLONS.replace(";", "\t"),
    "spaces": CLEAN.replace(",", "   "),
    "all quoted": lines(*('"' + row.replace(",", '","') + '"' for row in CLEAN.splitlines())),
    "spaces after commas": CLEAN.replace(",", ", "),
    "quoted decimal commas": lines(*('"' + row.replace(";", '","') + '"' for row in SEMICOLONS.splitlines())),
    "byte-order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no final newline": CLEAN.strip(),
    "other names": lines("ID,Time,X,Y", *ROWS),
    "units in names": lines("Track ID,t [s],x (m),y_m", *ROWS),
    "names and units in words": lines("person_id,time_sec,pos_x in m,position_y_metres", *ROWS),
    "row of units": lines(HEADER, ",s,m,m", *ROWS),
    "row of dashes": lines(HEADER, ",-,-,-", *ROWS),
    "other units": "id,t (ms),x/cm,y_mm\n1,10556,1464.7,1037.4\n1,1010500,40,-1185\n1203,7000,-325,7000\n",
    "column order": lines(*(",".join(reversed(row.split(","))) for row in CLEAN.splitlines())),
    "id beside track_id": lines("id," + HEADER, *(f"{n},{row}" for n, row in enumerate(ROWS))),
    "extra columns": lines(HEADER + ",note,", *(row + ',"Büro, two\nlines",' for row in ROWS)),
    "empty rows": lines(HEADER, "", ROWS[0], ",,,", "  ", *ROWS[1:], ""),
    "comment and totals": lines(HEADER, "# morning", *ROWS, "Total,,11.8,6.9", "Grand Total:,,11.8,6.9"),
    "title": lines('Visitors, "Monday', "", "sep=,") + CLEAN,
    "title in a code page": "Besucher im Büro\n".encode("cp1252") + CLEAN.encode(),
    "header as a comment": "# " + CLEAN,
    "rows by time": lines(HEADER, ROWS[2], ROWS[0], ROWS[1]),
    "rows backwards": lines(HEADER, *reversed(ROWS)),
    "thousands": SEMICOLONS.replace("1010,5", "1.010,5").replace("1203", "1.203"),
    "typeset minus, exponent, id with a point": CLEAN.replace("-3", "\u22123")
    .replace("0.4", "4E-01")
    .replace("1203", "1203.0"),
    "gzip": gzip.compress(CLEAN.encode(), mtime=0),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_table_as_people_save_it_gives_the_clean_result(read, spelling):
    np.testing.assert_allclose(read(SPELLINGS[spelling]), POINTS, rtol=1e-15)


@pytest.mark.parametrize(
    "time",
    [
        "2027-01-04T10:00:00.5Z",
        "2027-01-04T12:00:00.5+02:00",
        "2027-01-04 11:00:00.500",
        "2027/1/4 10:00:00.5 UTC",
        "04.01.2027 11:00:00,5",
        "04-Jan-2027 11:00:00.500",
        "4 January 2027 11:00:00.5",
        "Jan 4, 2027 11:00:00.5 AM",
    ],
)
def test_times_of_day_are_in_the_sites_zone_unless_they_name_one(read, time):
    assert read(f"id;t;x;y\n1;{time};2;3", zone=ZoneInfo("Europe/Berlin")).tolist() == [[1, 1799056800.5, 2, 3]]


@pytest.mark.parametrize(
    "table",
    [
        "id,t,x,y\n1,14/01/2027 22:30:00,2,3",
        "id,t,x,y\n1,1/14/2027 10:30 PM,2,3",
        "id,t,x,y\n1,1/15/2027 12:30:00 am +02:00,2,3",
        "id,Date,Time,x,y\n1,14.01.2027,22:30:00,2,3",
    ],
)
def test_a_date_is_read_where_only_one_reading_is_possible(read, table):
    assert read(table)[0, 1] == dt.datetime(2027, 1, 14, 22, 30, tzinfo=dt.UTC).timestamp()


def test_centimetres_with_three_decimals_are_too_many_to_be_thousands(read):
    assert read("id,t,x (cm),y (cm)\n1,0,12.500,146.500") == pytest.approx(np.array([[1, 0, 0.125, 1.465]]))


@given(st.lists(st.lists(st.sampled_from(CELLS), min_size=4, max_size=6), min_size=1, max_size=3), st.booleans())
def test_a_row_gives_the_same_whatever_stands_beside_it(rows, note_first):
    def points(*rows):
        try:
            content = lines("note,id,t,x,y" if note_first else "id,t,x,y,note", *rows)
            return sorted(table.read(content.encode(), TableHints(), dt.UTC).tolist())
        except Problem:
            return "refused"

    assert points(*map(",".join, rows)) == points(*map(",".join, rows), "Total,,,,")


def test_a_stopwatch_time_is_seconds(read):
    assert read("id,t,x,y\n1,1:02:03.5,2,3")[0, 1] == 3723.5


def test_points_at_one_time_become_their_mean(read):
    found = read(lines(HEADER, "1,0,0,0", "1,1,1,1", "1,2,5,5", "1,1,1.5,1", "1,1,2,1.3", "2,1,7,7", "2,1,8,7"))
    np.testing.assert_allclose(found, [[1, 0, 0, 0], [1, 1, 1.5, 1.1], [1, 2, 5, 5], [2, 1, 7.5, 7]])


@pytest.mark.parametrize("when", range(4))
@pytest.mark.parametrize("stray_first", [True, False])
def test_a_lone_repeat_far_away_is_left_out_with_a_warning(read, caplog, when, stray_first):
    walked = [[id, t, t, id] for id in (1, 2, 3) for t in range(4)]
    rows = [[2, when, 9, 9], *walked] if stray_first else [*walked, [2, when, 9, 9]]
    assert read(lines(HEADER, *(",".join(map(str, row)) for row in rows))).tolist() == walked
    assert f"Track 2 is in two places at {when} s" in caplog.text


def test_a_header_alone_is_a_day_without_visitors(read):
    assert len(read(HEADER)) == 0


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.replace("0.4", "oops"), "line 3, column 'x': 'oops' is not a number"),
        ("Title\n\n" + CLEAN.replace("-1.185", "inf"), "line 5, column 'y': 'inf' is not a number"),
        (CLEAN.replace("0.4", "1_0"), "line 3, column 'x'"),
        (CLEAN.replace("0.4", "1.2.3"), "line 3, column 'x'"),
        (CLEAN.replace("0.4", "-"), "line 3, column 'x'"),
        (CLEAN.replace("0.4", ""), "line 3, column 'x': the value is missing"),
        (CLEAN.replace("1203", "#REF!"), "line 4, column 'track_id'"),
        (CLEAN.replace("1203", "1.5"), "line 4, column 'track_id': '1.5' is not a whole number"),
        (CLEAN.replace("1203", "R12"), "line 4, column 'track_id'.*give each track a number"),
        (CLEAN.replace("1010.5", "4 Mai 2027 10:00"), "line 3, column 't'.*year first"),
        (CLEAN[:-3], "line 4, column 'y': the value is missing"),
        (CLEAN.replace("1010.5", "1799056800000"), "times are in seconds"),
        (CLEAN.replace("1010.5", "01/02/2027 10:00"), "line 3, column 't'.*year first"),
        (CLEAN.replace(".", ","), "line 2: there are 7 values for 4 columns"),
        (SEMICOLONS.replace("1010,5", "1.010"), "line 3, column 't': '1.010' could be thousands or a fraction"),
        ("id;t;x (mm);y (mm)\n1;1;14.647;950\n1;2;14.700;1.020", "'1.020' could be thousands or a fraction"),
        (CLEAN.replace("1203", "1.23457E+11"), "line 4, column 'track_id'.*lost its last digits"),
        (lines(HEADER + ",note", ROWS[0] + ',"open', *ROWS[1:]), "quote"),
        (lines(HEADER + ",note", ROWS[0] + ',"open', ROWS[1] + ',"again', ROWS[2] + ",x"), "quote"),
        (CLEAN.replace(",t,", ",frame,"), "counts frames.*--fps"),
        (CLEAN.replace(",t,", ",when,"), "line 1: the header lacks t.*--columns"),
        (lines(HEADER + ",X", *ROWS), "two columns are called 'x'"),
        (CLEAN.replace(",x,", ",x (px),"), "the unit is unknown"),
        (lines(*ROWS), "no header"),
        (CLEAN.encode("utf-16"), "UTF-8"),
        ("", "empty"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-9], "incomplete gzip"),
        (lines(HEADER, *(f"1,1.79906E+09,{x},0" for x in range(9))), "all their digits"),
        (lines(HEADER, "1,46391.4166666667,0,0", "1,46391.4166782407,1,0"), "look like days"),
    ],
)
def test_a_bad_table_is_refused_with_its_cause(read, content, message):
    with pytest.raises(Problem, match=f"tracks.csv.*{message}"):
        read(content)


def test_files_past_the_limits_are_refused_before_they_are_parsed(read, tmp_path):
    with pytest.raises(Problem, match="20,000,000 rows"):
        read(gzip.compress(b"\n" * 1_000_000) * 10_000)
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(track_files.MAX_BYTES + 1)
    with pytest.raises(Problem, match="1 GB"):
        read_tracks(tmp_path / "huge.csv")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('<!DOCTYPE t [<!ENTITY a "1">]>' + XML.replace('"2"', '"&a;"'), "entities"),
        (XML.replace('"2"', '"two"'), "line 3, attribute 'x': 'two' is not a number"),
        (XML.replace('"2"', '"inf"'), "line 3, attribute 'x'"),
        (XML.replace(' id="1"', ""), "line 2, attribute 'id': the value is missing"),
        (XML.replace("point", "row"), "<row> but no <point>"),
        ("<gpx><point/></gpx>", "<gpx> is out of place"),
        ('<tracks><point t="1" x="2" y="3"/></tracks>', "<point> is out of place"),
        ("<tracks>" + "<a>" * 1000, "out of place"),
        (XML[:-4], "not sound XML"),
    ],
)
def test_bad_xml_is_refused_with_its_cause(read, content, message):
    with pytest.raises(Problem, match=message):
        read(content, "tracks.xml")


def test_xml_may_have_other_case_and_extra_parts(read):
    content = '<Tracks by="me"><note>hi</note><Track ID="1"><Point T="1" X="2,5" Y="3" z="0"/></Track></Tracks>'
    assert read(content, "tracks.XML").tolist() == [[1, 1, 2.5, 3]]


def test_petracks_own_header_and_centimetres_are_read(read):
    header = (
        "# PeTrack project: width in m\n# framerate: 25.00 fps\n# z: can be 3d position\n# id frame x/cm y/cm z/cm\n"
    )
    found = read(header + "1\t50\t150.0  -25 176\n\n1 75 200 0 176\n", "hall.txt")
    assert found.tolist() == [[1, 2, 1.5, -0.25], [1, 3, 2, 0]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("# id frame x/m y/m\n1 2 3 4", "frame rate is missing"),
        ("# framerate: 16\n1 2 3 4", "unit is missing"),
        ("# framerate: 16\n# id frame x/px y/px\n# height in cm\n1 2 3 4", "unit is unknown"),
        ("# framerate: 16\n# start: 2027-01-04T10:00\n# id frame x/m y/m\n1 2 3 4", "start is not in seconds"),
        ("# framerate: 16\n# id frame x/m y/m\n1 2 3 4\n1 3 ? 4", "line 4, column 'x/m'"),
    ],
)
def test_bad_petrack_text_is_refused_with_its_cause(read, content, message):
    with pytest.raises(Problem, match=message):
        read(content, "tracks.txt")


@pytest.mark.parametrize("name", ["a.csv", "a.CSV.gz", "a.xml", "a.xml.gz", "a.txt"])
@pytest.mark.parametrize(
    "tracks", [[], [walk(0, 2), walk(7, 4, 1)], [walk(1, 1799056800.123), walk(2, 1799056810.123)]]
)
def test_what_is_written_is_read_back(tmp_path, name, tracks):
    write_tracks(tracks, tmp_path / name)
    assert is_track_file(tmp_path / name)
    np.testing.assert_allclose(points_of(read_tracks(tmp_path / name)), points_of(tracks), rtol=0, atol=2e-6)


def test_pedpy_loads_the_text_and_finds_the_walking_speed(tmp_path):
    import pedpy

    whole = walk(1, 1799056800, 60)
    gappy = Track(1, np.delete(whole.t, [20, 21]), np.delete(whole.xy, [20, 21], axis=0))
    write_tracks([gappy], tmp_path / "day.txt")
    loaded = pedpy.load_trajectory_from_txt(trajectory_file=tmp_path / "day.txt")
    assert loaded.frame_rate == 15
    assert loaded.data.frame.tolist() == list(range(60))
    np.testing.assert_allclose(loaded.data[["x", "y"]], whole.xy)
    np.testing.assert_allclose(pedpy.compute_individual_speed(traj_data=loaded, frame_step=2).speed, 15 / 8)


def test_a_long_gap_is_not_filled_with_frames(tmp_path):
    write_tracks([Track.joined([walk(1, 0), walk(1, 1000)])], tmp_path / "day.txt")
    assert len(read_tracks(tmp_path / "day.txt")[0].t) == 60


def test_the_real_day_is_read_as_pandas_reads_it(data):
    import pandas

    path = data / "days/forum_01Jul.csv.gz"
    expected = pandas.read_csv(path).groupby(["track_id", "t"], as_index=False).mean()
    np.testing.assert_allclose(points_of(read_tracks(path)), expected, rtol=1e-15)


@given(st.lists(st.from_regex(r"-?([0-9]{1,8}(\.[0-9]{0,7})?|\.[0-9]{1,7})", fullmatch=True), min_size=1))
def test_numbers_are_exactly_what_float_gives(numbers):
    found = table.read(lines(HEADER, *(f"1,{number},0.25,0.25" for number in numbers)).encode(), TableHints(), dt.UTC)
    assert found[:, 1].tolist() == [float(number) for number in numbers]


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 5), st.integers(-9, 9), st.integers(-9, 9))))
def test_any_table_gives_tracks_with_rising_times(rows):
    found = points_of(tracks_of(in_order(np.array(rows, float).reshape(-1, 4))))
    keys = sorted({row[:2] for row in rows})
    expected = [np.mean([row for row in rows if row[:2] == key], axis=0) for key in keys]
    np.testing.assert_allclose(found, np.reshape(expected, (-1, 4)))


@pytest.mark.parametrize("name", ["a.csv", "a.xml", "a.txt", "a.csv.gz"])
def test_a_mangled_file_gives_tracks_or_a_problem(tmp_path, name):
    chance, path = random.Random(name), tmp_path / name
    write_tracks([track.between(0, track.t[2]) for track in sample()], path)
    sound = path.read_bytes()
    noise = [
        *(bytes([byte]) for byte in b"\0\xff\n\r\t \"'#,;.:-e9<>&/"),
        b"1e999",
        b"nan",
        b"9" * 400,
        b"0001-01-01T0:00",
        b"",
    ]
    outcomes = set()
    for _ in range(400):
        content = bytearray(sound)
        for _ in range(chance.randint(1, 3)):
            at = chance.randrange(len(content))
            content[at : at + chance.choice([0, 1, 1, 5, 20])] = chance.choice(noise)
        path.write_bytes(content)
        try:
            for track in read_tracks(path):
                assert np.isfinite(points_of([track])).all() and (np.diff(track.t) > 0).all()
            outcomes.add("read")
        except Problem:
            outcomes.add("refused")
    assert "refused" in outcomes


@pytest.mark.parametrize(
    ("times", "message"),
    [
        (("2027-10-31 01:59:59", "2027-10-31 02:30:00"), "line 3, column 't'.*clocks change"),
        (("2027-03-28 01:59:59", "2027-03-28 02:30:00"), "line 3, column 't'.*clocks change"),
        (("23:59:59", "00:00:01"), "track 7 crosses midnight"),
    ],
)
def test_times_that_could_be_two_moments_are_refused(read, times, message):
    with pytest.raises(Problem, match=message):
        read(lines(HEADER, *(f"7,{time},1,2" for time in times)), zone=ZoneInfo("Europe/Berlin"))


@pytest.mark.parametrize(
    ("times", "apart"),
    [(("2027-10-31T02:30+02:00", "2027-10-31T02:30+01:00"), 3600), (("1", "86399"), 86398)],
)
def test_the_same_moments_spelt_clearly_are_read(read, times, apart):
    points = read(lines(HEADER, *(f"7,{time},1,2" for time in times)), zone=ZoneInfo("Europe/Berlin"))
    assert points[1, 1] - points[0, 1] == apart


WALK = [[1, 0, 1, 2], [1, 0.1, 1.1, 2]]


@pytest.mark.parametrize(
    ("name", "option", "hints", "expected"),
    [
        ("crowdit.csv", None, {}, WALK),
        ("gaps.csv", None, {}, WALK),
        ("unit_in_comment.csv", None, {}, [[1, 0, 1, 2], [1, 1, 2.1, 2]]),
        ("frame_before_id.txt", None, {}, [[1, 0, 1, 2], [1, 0.04, 1.05, 2], [1, 0.08, 1.1, 2], [2, 0, 5, 2]]),
        ("row_number_as_id.csv", None, {}, [[1, 1799056800, 1, 2], [1, 1799056801, 2, 2]]),
        ("frames.csv", "--fps", {"fps": 20}, WALK),
        ("headerless.txt", "--columns", {"columns": "id,frame,x,y", "fps": 10, "unit": "cm"}, WALK),
        ("millimetres.csv", "--unit mm", {"unit": "mm"}, [[9315400, 1351651349.547, -26.5, 2.7]]),
        ("vadere.traj", "--columns", {"columns": "pedestrianId,simTime,startX-PID1,startY-PID1"}, WALK[:1]),
        ("vadere.traj", "--columns", {"columns": "id,-,t,-,-,x,y"}, WALK[1:]),
        ("viswalk.txt", "--columns", {"columns": "NO,SIMSEC,COORDCENTX,COORDCENTY"}, [[1, 0.1, 1, 2]]),
        ("viswalk.txt", "--columns", {"columns": "id,t,x,y"}, [[1, 0.1, 1, 2], [1, 0.2, 1.1, 2]]),
    ],
)
def test_other_programs_files_are_read_or_name_the_option_that_reads_them(read, data, name, option, hints, expected):
    content = (data.parent / "cases/tracks" / name).read_bytes()
    if option:
        with pytest.raises(Problem, match=option):
            read(content, name)
    np.testing.assert_allclose(read(content, name, **hints)[: len(expected)], expected, rtol=1e-12)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([(n, n / 10, n / 10, 0) for n in range(6)], "number the rows.*--columns"),
        ([(1, n / 10, n * 12, 300) for n in range(6)], "120 m/s.*--unit cm"),
        ([(1, n / 25, n * 44, 300) for n in range(2)], "--unit mm"),
        ([(1, n * 40, n / 20, 3) for n in range(20)], "milliseconds"),
        ([(7, 0, 0, 0), (7, 0, 9, 9)], "track 7 is in several places"),
        ([(7, n // 2, n // 2, n % 2 * 5) for n in range(4)], "track 7 is in several places"),
        ([(7, n // 2 / 10, n // 2 / 10, n % 2 * 0.8) for n in range(40)], "track 7 is in several places"),
        ([(7, n / 20, n / 20, n % 2 * 5) for n in range(40)], "track 7 is in several places"),
    ],
)
def test_what_no_walker_could_have_done_is_refused_with_its_likely_cause(read, rows, message):
    others = [(100, n / 10, n / 10, 9) for n in range(500)] if "several" in message else []
    with pytest.raises(Problem, match=message):
        read(lines(HEADER, *(",".join(map(str, row)) for row in rows + others)))


def test_no_real_file_is_taken_for_impossible(data):
    for path in [*data.glob("walks/*.gz"), *data.glob("drawings/*r0.csv.gz"), *data.glob("footage/*/truth.csv")]:
        assert read_tracks(path)


@pytest.mark.parametrize("lost", ["NaN,NaN", "nan,2", "NA,NA", ","])
def test_a_lost_point_is_a_gap(read, lost):
    assert read(lines(HEADER, "1,0,1,2", f"1,0.05,{lost}", "1,0.1,1.1,2")).tolist() == WALK


@pytest.mark.parametrize(
    ("note", "x"), [("# x and y in cm", 0.1), ("Units: millimetres", 0.01), ("# height in cm", 10)]
)
def test_a_note_about_positions_gives_their_unit(read, note, x):
    assert read(lines(note, HEADER, "1,0,10,10"))[0, 2] == pytest.approx(x)


@pytest.mark.parametrize(("hints", "message"), [({"unit": "cm"}, "in m, not in cm"), ({"fps": 30}, "as 25, not 30")])
def test_an_option_that_contradicts_the_file_is_refused(read, hints, message):
    with pytest.raises(Problem, match=message):
        read("# framerate: 25 fps\n# id frame x/m y/m\n1 0 1 2\n", **hints)


@pytest.mark.parametrize(
    ("name", "start", "filler"), [("a.csv.gz", HEADER + "\n", "1"), ("a.xml.gz", "<tracks>", "<a/>")]
)
def test_a_small_file_that_unpacks_to_endless_filler_is_refused(read, name, start, filler):
    megabyte = gzip.compress(filler.encode() * (1_000_000 // len(filler)))
    for megabytes in 2, 950:
        with pytest.raises(Problem, match="over the limit"):
            read(gzip.compress(start.encode()) + megabyte * megabytes, name)


def test_commands_take_what_the_file_does_not_say(command, tmp_path):
    (tmp_path / "bare.txt").write_text("0 1 100 200\n1 1 110 200\n")
    command("export", "bare.txt", "-o", "a.csv", "--columns", "frame,id,x,y", "--fps", 10, "--unit", "CM")
    np.testing.assert_allclose(points_of(read_tracks(tmp_path / "a.csv")), WALK)


def test_a_frame_rate_is_not_ignored_for_times_that_could_be_frames(read):
    content = lines(HEADER, "1,0,1,2", "1,1,1.1,2")
    with pytest.raises(Problem, match="--fps is for frames"):
        read(content, fps=10)
    assert read(content, fps=10, columns="id,frame,x,y").tolist() == WALK


def test_a_file_may_be_a_pipe(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe.csv")
    threading.Thread(target=pipe.write_text, args=("track_id,t,x,y\n7,0,1,2\n7,1,2,2\n",), daemon=True).start()
    (track,) = read_tracks(pipe)
    assert track.id == 7 and track.xy.tolist() == [[1, 2], [2, 2]]
