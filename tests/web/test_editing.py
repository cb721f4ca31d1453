"""Saving leaves a file as its author wrote it, but for the change."""

import os
import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from installation.config import Site
from installation.errors import Problem
from installation.values import parse_colour
from installation.web.editing import ChangedMeanwhile, EditedFile, revised


def test_only_the_changed_value_differs():
    text = "# Ours\n[Display]  # the screen\nFADE   = 1  # slowly\nmirror = true\n"
    assert revised(text, {"display": {"fade": 2.5, "mirror": True}}) == text.replace("= 1 ", "= 2.5 ")


@pytest.mark.parametrize(
    "text",
    [
        "",
        "display.mirror = false",
        "display = {mirror = false}\npins = {}\n",
        "[pins.2027-01-01]\nink = 'red'\n[display]\n[pins.2027-02-02]\nink = 'blue'\n",
        "[pins]\n2027-01-01 = {ink = 'red'}\n'2027-06-01' = {ink = 'red', highlight = 'blue'}\n",
        "[pins]\n2027-06-01.ink = 'red'\n2027-06-01.highlight = 'blue'\n",
        "pins.2027-01-01.ink = 'red'\ndisplay.mirror = false\n[web]\n",
    ],
)
def test_every_way_of_writing_a_table_can_be_edited(text):
    changes = {"display": {"fade": 2}, "pins": {"2027-06-01": {"ink": "gold", "highlight": None}}}
    expected = tomllib.loads(text)
    expected.setdefault("display", {})["fade"] = 2
    expected.setdefault("pins", {})["2027-06-01"] = {"ink": "gold"}
    assert tomllib.loads(revised(text, changes)) == expected


def test_an_empty_list_takes_outlines_as_well_as_colours():
    changes = {"masks": [[[0, 0], [9, 0], [0, 9]]], "highlights": ["#ff8800"]}
    assert tomllib.loads(revised("masks = []\nhighlights = []\n", changes)) == changes


def test_removing_a_table_keeps_the_comments_of_the_next():
    text = "[pins.2027-01-01]\nink = 'red'\n\n# Ask before changing.\n[web]\nport = 80\n"
    assert "# Ask before changing.\n[web]" in revised(text, {"pins": {"2027-01-01": None}})


@given(st.lists(st.sampled_from(["#000080", "#ff8800", "#ffd700", "#123456", "#abcdef"]), min_size=1, max_size=7))
def test_any_new_list_of_colours_is_what_the_file_then_holds(colours):
    text = 'colours = [\n  "navy",  # sea\n  # Warm ones\n  "#F80",\n  "gold"  # sun\n]  # end\n'
    saved = revised(text, {"colours": colours})
    assert [parse_colour(each) for each in tomllib.loads(saved)["colours"]] == colours
    assert "# Warm ones" in saved and "# end" in saved
    if colours[:2] == ["#000080", "#ff8800"]:
        assert '"navy",  # sea' in saved and '"#F80"' in saved


def test_a_file_from_notepad_keeps_its_line_ends_its_link_and_its_permissions(tmp_path):
    path, link = tmp_path / "real.toml", tmp_path / "site.toml"
    path.write_bytes("\ufeff# Grüße\r\n[display]\r\nfade = 1\r\n".encode())
    path.chmod(0o600)
    link.symlink_to(path)
    EditedFile(Site, link).save({"display": {"fade": 2}})
    assert path.read_bytes() == "\ufeff# Grüße\r\n[display]\r\nfade = 2\r\n".encode()
    assert link.is_symlink()
    assert path.stat().st_mode & 0o777 == 0o600


@pytest.mark.skipif(os.getuid() != 0, reason="only root can save another user's file")
def test_a_file_saved_by_root_keeps_its_owner(tmp_path):
    (path := tmp_path / "site.toml").touch(0o600)
    os.chown(path, 1234, 5678)
    EditedFile(Site, path).save({"display": {"fade": 2}})
    assert (path.stat().st_uid, path.stat().st_gid) == (1234, 5678)


def test_neither_a_mistake_nor_a_late_hand_edit_is_saved_over(tmp_path):
    path = tmp_path / "site.toml"
    path.write_text("")
    file = EditedFile(Site, path)
    with pytest.raises(Problem, match=r"^display\.fade"):
        file.save({"display": {"fade": -1}})
    path.write_text("# by hand")
    with pytest.raises(ChangedMeanwhile):
        file.save({"display": {"fade": 2}})
    assert [each.read_text() for each in tmp_path.iterdir()] == ["# by hand"]
