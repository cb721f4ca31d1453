import pytest

from installation.errors import Problem
from installation.scene.palettes import palette_files, read_palette, read_palettes

GIMP = "GIMP Palette\r\nName: Harbour\r\nColumns: 4\r\n#By us\r\n 20  30  70\tNavy blue\r\n255 250 235\r\n\r\n"


def test_other_programs_palettes_are_read_and_a_shared_stem_hides_none(tmp_path):
    (tmp_path / "port.toml").write_text('colours = ["#141e46", "#fffaeb"]')
    (tmp_path / "port.gpl").write_bytes(GIMP.encode("utf-8-sig"))
    (tmp_path / "quay.HEX").write_text("; ours\n141E46\n#fffaeb")
    (tmp_path / "notes.txt").write_text("for the spring")
    palettes = read_palettes(tmp_path)
    assert {key: palette.name for key, palette in palettes.items()} == {"port": "", "port.gpl": "Harbour", "quay": ""}
    assert {palette.colours for palette in palettes.values()} == {("#141e46", "#fffaeb")}


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.gpl", GIMP + "300 0 0 Hot", "line 8 is no colour"),
        ("a.gpl", "GIMP Palette\n", "holds 0 colours"),
        ("a.hex", "141e46\n#fffae\n", "line 2 is no colour"),
        ("a.ase", "ASEF", "Export it as .gpl"),
    ],
)
def test_a_palette_that_cannot_be_read_is_named_rather_than_skipped(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(Problem, match=message):
        read_palette(palette_files(tmp_path)["a"])
