"""Site files and palettes as people type them."""

from pathlib import Path

import pytest

from installation import tomlfile
from installation.config import Site
from installation.errors import Problem
from installation.scene.palettes import Palette, read_palettes


def read(kind, text):
    return tomlfile.parse(kind, text, Path("typed.toml"))


@pytest.mark.parametrize(
    ("kind", "typed", "clean"),
    [
        (Site, '[Display]\nRotate = "90"', "[display]\nrotate = 90"),
        (Site, 'calendar.timezone = "america/new york"', 'calendar.timezone = "America/New_York"'),
        (Site, 'hours.Monday = "8.00 \N{EM DASH} 20:00"', 'hours.monday = "08:00-20:00"'),
        (Site, "pins.2030-05-04.note = 2030", 'pins.2030-05-04.note = "2030"'),
        (Site, 'web.host = "[::1]"', 'web.host = "::1"'),
        (Palette, 'colours = ["Light Blue", "F80", "RGB(255 136 0)"]', 'colours = ["#add8e6", "#ff8800", "#ff8800"]'),
        (Palette, 'colours = ["navy"]\nhighlights = "gold"', 'colours = ["navy"]\nhighlights = ["gold"]'),
        (Palette, 'colours = [\n  "navy",  #000080\n  # "#ff8800",\n]', 'colours = ["navy"]'),
        (Palette, 'name = "a \\", #abc, b"\ncolours = ["navy"]', "name = 'a \", #abc, b'\ncolours = ['navy']"),
    ],
)
def test_another_spelling_gives_the_clean_files_result(kind, typed, clean):
    assert read(kind, typed) == read(kind, clean)


@pytest.mark.parametrize(
    ("kind", "typed", "cause"),
    [
        # These would pass for something else: one day, the whole network, the site's folder, other colours.
        (Site, "archive.keep_tracks_days = true", "keep_tracks_days is no switch"),
        (Site, "archive.keep_tracks_days = 1.000", "no point or comma"),
        (Site, 'archive.keep_pictures_days = "1.000"', "no point or comma"),
        (Site, 'web.host = ""', "for this machine only"),
        (Site, 'archive.backup = ""', "archive.backup: give the name"),
        (Site, 'archive.folder = "days\\new"', "with / instead"),
        (Site, 'pins.86400.ink = "red"', "not a date"),
        (Palette, "colours = [255, 136, 100]", "255 is not a colour"),
        (Palette, 'colours = ["128 0 64"]', "not a colour"),
        (Palette, 'colours = [\n  "navy",\n  #ff8800,\n]', "#ff8800 in line 3 needs quotes"),
        (Palette, 'colours = [\n  "navy",\n  #ff8800\n]', "#ff8800 in line 3 needs quotes"),
        # These only need the right words.
        (Palette, 'name = "Ours"\ncolours = ["navy", #F80]', "#F80 in line 2 needs quotes"),
        (Palette, '[recipe]\nhighlights = ["gold"]', "belongs above the first"),
        (Site, "[outputs]\nfade = 2", r"'fade' belongs under \[display\]"),
        (Site, "[display]\nfade = 1\nfade = 2", "line 3.*twice"),
        (Site, 'camera.source = "C:\\Users\\clip.mp4"', "line 1.*with / instead"),
        (Site, "camera.masks = [[0, 0], [9, 0], [9, 9]]", "list in square brackets"),
        (Site, "outputs.tuio = 3333", "127.0.0.1:3333"),
        (Site, 'pins."04.05.2030".ink = "red"', "like 2030-05-04"),
    ],
)
def test_a_slip_is_refused_with_its_cause(kind, typed, cause):
    with pytest.raises(Problem, match=f"typed.toml: .*{cause}"):
        read(kind, typed)


def test_a_palette_that_notepad_has_named_and_saved_counts(tmp_path):
    for name in ("harbour.toml.txt", "DUSK.TOML", "notes.txt", "~dusk.toml", "old.toml.retired"):
        (tmp_path / name).write_text('name = "Grün"\ncolours = ["green"]', "utf-8-sig", newline="\r\n")
    assert [palette.name for palette in read_palettes(tmp_path).values()] == ["Grün", "Grün"]
