import json

import numpy as np
from PIL import Image


def test_show_lists_a_chain_of_days_as_json(command):
    days = json.loads(command("palette", "show", "--from", "2026-12-28", "--days", "9", "--json").stdout)
    assert list(days[0]) == ["date", "background", "ink", "highlight", "width"]
    assert [day["ink"] for day in days[:-1]] == [day["background"] for day in days[1:]]
    assert (days[-1]["date"], days[0]["width"], days[6]["width"]) == ("2027-01-05", 4, 48)


def test_check_names_every_mistake(command, tmp_path):
    for name, colours in {"a": '"navy", "glod"', "b": '"#666", "#999"', "c": "navy"}.items():
        (tmp_path / f"{name}.toml").write_text(f"colours = [{colours}]")
    done = command("palette", "check", ".", succeeds=False)
    assert "a.toml: colours, item 2" in done.stderr
    assert "c.toml: Invalid value (at line 1" in done.stderr
    assert "b.toml: #999999 beside #666666" in done.stdout


def test_preview_shows_the_seven_days_of_the_week(command, tmp_path):
    days = json.loads(command("palette", "show", "--from", "2027-01-04", "--json").stdout)
    command("palette", "preview", "--date", "2027-01-06", "-o", "week.png")
    pixels = np.asarray(Image.open(tmp_path / "week.png").convert("RGB"))
    for day in days:
        assert np.all(pixels == tuple(bytes.fromhex(day["background"][1:])), axis=2).sum() > 10_000


def test_preview_knows_a_palette_of_the_site_by_its_name(command, tmp_path):
    (tmp_path / "ours").mkdir()
    (tmp_path / "ours/harbour.toml").write_text('colours = ["glod"]')
    (tmp_path / "site.toml").write_text('calendar.palettes = "ours"')
    done = command("palette", "preview", "Harbour", "--site", ".", "--date", "today", succeeds=False)
    assert "harbour.toml: colours, item 1" in done.stderr
