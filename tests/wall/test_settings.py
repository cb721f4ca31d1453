import pytest

from installation.config import load_site
from installation.errors import Problem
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
