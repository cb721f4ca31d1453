import math
import re
from itertools import pairwise
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from installation.errors import Problem
from installation.export import prints
from installation.export.paper import Paper
from installation.export.plotter import nearest_first, plotter_svg
from installation.export.prints import save_print
from installation.formats.track_files import write_tracks
from tests.render.walks import passers_by, scene_of, walk
from tests.support.render import render_picture

SCENE = scene_of(*passers_by(60, 600))


def lines_of(svg, layer="ink"):
    paths = ElementTree.fromstring(svg).find(f"*[@id='{layer}']")
    return [np.array(re.findall(r"-?[\d.]+", path.get("d")), float).reshape(-1, 2) for path in paths]


def travel(lines):
    return sum(math.dist(one[-1], other[0]) for one, other in pairwise(lines))


@pytest.mark.parametrize(
    ("typed", "sides"),
    [("100x56cm", (1000, 560)), ("a2", (594, 420)), ("1,5 m X 90 cm", (1500, 900)), ("10x5in", (254, 127))],
)
def test_paper_is_named_as_people_name_it(typed, sides):
    paper = Paper.parse(typed, None, "")
    assert (paper.width, paper.height) == pytest.approx(sides)


@pytest.mark.parametrize(("size", "margin"), [("100x56", None), ("9x9m", None), ("A4", "3"), ("A4", "9cm")])
def test_paper_that_is_unclear_or_unusable_is_refused(size, margin):
    with pytest.raises(Problem, match=r"--(paper|margin)"):
        Paper.parse(size, margin, "")


@pytest.mark.parametrize("suffix", [".png", ".tif"])
def test_a_print_is_the_picture_without_seams_inside_white_margins(tmp_path, monkeypatch, suffix):
    monkeypatch.setattr(prints, "TILE", (128, 128))
    save_print(SCENE, math.inf, Paper.parse("5x3in", "0.5in", ""), 100, path := tmp_path / f"print{suffix}")
    with Image.open(path) as image:
        assert image.info["dpi"] == pytest.approx((100, 100), abs=0.01) and image.info["icc_profile"]
        sheet = np.array(image, int)
    assert np.abs(sheet[50:250, 50:450] - np.asarray(render_picture(SCENE, math.inf, (400, 200)))).max() <= 3
    sheet[50:250, 50:450] = 255
    assert sheet.shape == (300, 500, 3) and (sheet == 255).all()


def test_a_long_caption_stays_within_the_margins_and_off_the_picture(tmp_path):
    paper = Paper.parse("A5", "1cm", "Zürich, 4 février " * 11)
    save_print(SCENE, math.inf, paper, 127, tmp_path / "print.png")
    dark = np.argwhere(
        np.asarray(Image.open(tmp_path / "print.png").convert("L"))[round(paper.picture_box[3] * 5) :] < 200
    )
    assert dark[:, 0].min() > 0 and 49 <= dark[:, 1].min() < dark[:, 1].max() <= 1001


def test_the_command_makes_a_pdf_of_the_papers_size(command, tmp_path):
    write_tracks(SCENE.tracks, tmp_path / "day.csv")
    command("render", "day.csv", "--whole", "--paper", "A2", "--dpi", 30, "-o", "day.pdf")
    box = re.search(rb"/MediaBox \[ 0 0 ([\d.]+) ([\d.]+)", (tmp_path / "day.pdf").read_bytes())
    assert [float(side) / 72 * 25.4 for side in box.groups()] == pytest.approx([594, 420], abs=0.5)


def test_a_print_past_the_limit_is_refused_before_it_is_drawn(tmp_path):
    with pytest.raises(Problem, match="Lower --dpi"):
        save_print(SCENE, math.inf, Paper.parse("3x2m", None, ""), 300, tmp_path / "print.png")


def test_a_plotter_gets_bare_lines_in_millimetres_inside_the_margins():
    far_outside = walk([(-50, 3), (50, 4)], 999)
    svg = plotter_svg(scene_of(*SCENE.tracks, far_outside), Paper.parse("A3", "2cm", "<5$ & 6$>"))
    assert 'width="420mm" height="297mm" viewBox="0 0 420 297"' in svg
    assert not re.search("opacity|<rect|<text", svg)
    lines = lines_of(svg)
    points = np.concatenate(lines)
    assert len(lines) == 61 and (points >= 20).all() and (points <= (400, 277)).all()
    assert np.concatenate(lines_of(svg, "caption"))[:, 1].min() > points[:, 1].max()
    assert travel(lines) < travel([lines[n] for n in np.random.default_rng(0).permutation(61)]) / 3


@given(st.lists(st.tuples(*[st.integers(0, 9)] * 4), max_size=40))
def test_ordering_draws_every_line_once(ends):
    ordered = nearest_first([np.reshape(each, (2, 2)) for each in ends])
    assert sorted(sorted(line.tolist()) for line in ordered) == sorted(sorted([[a, b], [c, d]]) for a, b, c, d in ends)
