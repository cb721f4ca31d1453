"""What the public pages say, to whom, and in which language."""

import datetime as dt
import io
import re
from dataclasses import replace

import pytest
from babel.messages.extract import extract_from_dir
from babel.messages.pofile import read_po
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from installation.archive.folder import Archive
from installation.export import day_files
from installation.model import Drawing, Verdict
from installation.pages import languages
from installation.pages.links import DrawingKey, Links, drawing_link
from installation.pages.public import PublicPages
from installation.pages.templating import WEB
from tests.support.web import store_day

HOSTILE = '</title><script>alert("{{ 6 * 7 }} %(x)s")</script>'
GERMAN = {"Accept-Language": "de-CH, en;q=0.5"}


def lead(html):
    return " ".join(re.search(r'<p class="lead">(.*?)</p>', html, re.S)[1].split())


@pytest.mark.parametrize("name", day_files.DOWNLOADS)
def test_timed_tracks_need_the_secret_unless_the_site_gives_them_away(served, name):
    day_files.make(served.archive, served.site, served.tuesday, name)
    page, address = f"/day/{served.tuesday}", f"/day/{served.tuesday}/{name}"
    tracks = served.console.get(address)
    assert tracks.status == 200
    assert served.public.get(address).status == served.public.send("HEAD", address).status == 401
    assert served.public.get(address, {"If-None-Match": tracks.headers["ETag"]}).status == 401
    assert name not in served.public.get(page).text
    assert "not public" in served.public.get("/about/").text
    served.configure(downloads=True)
    assert served.public.get(address).body == tracks.body
    assert name in served.public.get(page).text
    assert "Anyone can download" in served.public.get("/about/").text


def test_no_page_holds_the_second_at_which_a_drawing_was_walked(served):
    (figure,) = served.archive.overview(served.today).drawings
    gallery, own = served.public.get("/").text, served.public.get("/d/20270513-1/").text
    assert "09:59" in gallery and "09:59:" not in gallery and "09:59" not in own
    assert str(int(figure.t_start))[:-3] not in gallery + own


def test_every_page_answers_with_and_without_its_last_slash(served):
    for path in ("/calendar", "/calendar/2027", f"/day/{served.tuesday}", "/d/20270511-1", "/about", "/sign"):
        for address in (path, f"{path}/"):
            (sheet,) = re.findall(r'href="([./]*)static/\w+\.css"', served.public.get(address).text)
            assert sheet == "../" * (address.count("/") - 1), address
    assert served.public.get(f"/day/{served.today}/").headers["Location"] == "../../"


@pytest.mark.parametrize(
    ("states", "said"),
    [
        ([(0, 2, "blind"), (2, 9000, "live"), (9000, 86_400, "resting")], "Nobody came."),
        ([(0, 9000, "live")], "There are no traces of this day."),
        ([(0, 9000, "live"), (9600, 86_400, "live")], "The camera could not always see, and no traces were recorded."),
        ([(0, 9000, "live"), (9000, 9600, "blind")], "The camera could not always see, and no traces were recorded."),
        ([(0, 2, "blind")], "The camera could not always see, and no traces were recorded."),
        ([(0, 9000, "resting")], "The hall was closed."),
        ([], "There are no traces of this day."),
    ],
)
def test_an_empty_day_says_that_nobody_came_only_if_the_wall_saw_that(place, states, said):
    overview = replace(place.archive.overview(place.tuesday), arrivals={}, verdicts={}, states=tuple(states))
    page = PublicPages(place.site, place.archive, place.wall.style).day(overview)
    assert lead(page.html(place.site, "en", Links(page.path))) == said


def test_hours_in_which_the_camera_was_blind_are_marked_and_not_counted_as_empty(place):
    noon = dt.datetime.combine(place.tuesday, dt.time(12), place.site.calendar.zone).timestamp()
    overview = replace(place.archive.overview(place.tuesday), states=((noon - 600, noon + 3600, "blind"),))
    page = PublicPages(place.site, place.archive, place.wall.style).day(overview)
    bars = re.findall(
        r'<li class="(\w*)" style.*?(\d\d)<span.*?>([\d?]+)</data>', page.html(place.site, "en", Links(""))
    )
    assert bars[2:6] == [("none", "10", "0"), ("blind", "11", "?"), ("blind", "12", "?"), ("none", "13", "0")]


def test_a_day_that_a_wrong_clock_left_in_the_future_is_not_public(served):
    day = served.archive.read(served.today)
    store_day(served.archive, replace(day, style=replace(day.style, date=dt.date(2099, 1, 1))))
    assert "2099" not in served.public.get("/calendar").text
    for path in ("/calendar/2099", "/day/2099-01-01", "/day/2099-01-01/tile.jpg", "/d/20990101-1/"):
        assert served.public.get(path).status == 404, path


def test_todays_picture_holds_all_that_was_walked_before_it_was_asked_for(served):
    """The older picture is seconds old, and the walk is in the archive only once the wall is asked to put it there."""
    address = f"/day/{served.today}/picture.svg"
    before, day = served.public.get(address).text, served.archive.read(served.today)

    def flush():
        latest = replace(day.tracks[0], id=99, t=day.tracks[0].t + 30)
        store_day(later := Archive(served.folder / "later"), replace(day, tracks=[*day.tracks, latest]))
        later.store_path(served.today).replace(served.archive.store_path(served.today))

    served.wall.flush = flush
    assert served.public.get(address).text.count("<path") == before.count("<path") + 1


def test_a_drawing_is_saved_the_way_round_that_the_wall_shows_it(place):
    def saved(rotate):
        site = place.site.model_copy(update={"display": place.site.display.model_copy(update={"rotate": rotate})})
        path = day_files.make(place.archive, site, place.today, "drawing-1-0.png")
        picture = Image.open(io.BytesIO(path.read_bytes())).convert("L").resize((40, 40), Image.Resampling.BOX)
        path.unlink()
        return picture

    upright, turned = saved(0), saved(180)
    assert turned.tobytes() != upright.tobytes()
    assert max(abs(a - b) for a, b in zip(turned.rotate(180).tobytes(), upright.tobytes(), strict=True)) < 10


def test_the_link_on_the_wall_leads_to_the_drawing_with_a_preview_until_it_is_withdrawn(served):
    served.configure(public_url="https://museum.example/art/wall/", place="City Museum")
    link = drawing_link(served.wall.site.web.public_url, served.today, served.heart, 0)
    assert link == "https://museum.example/art/wall/d/?20270513-1"
    assert (
        served.public.get("/d/?20270513-1&fbclid=x", {"Host": "museum.example"}).headers["Location"]
        == "../d/20270513-1/"
    )
    preview = dict(re.findall(r'"og:([\w:]+)" content="(.*)"', served.public.get("/d/20270513-1/").text))
    assert preview["url"] == "https://museum.example/art/wall/d/20270513-1/"
    assert preview["image"] == "https://museum.example/art/wall/day/2027-05-13/drawing-1-0.png"
    assert preview["description"] == "City Museum, 13 May 2027"
    served.archive.withdraw(served.today, served.heart)
    for path in ("/d/20270513-1/", "/d/20270513-2/", "/d/20270513-1-1/", "/d/20270230-1/", "/d/20200101-1/", "/d/?x"):
        answer = served.public.get(path)
        assert (answer.status, lead(answer.text)[:25]) == (404, "This drawing is not here."), path


def test_nothing_of_a_drawing_is_given_out_until_a_curator_has_approved_it(served):
    file = f"/day/{served.today}/drawing-1-0.svg"
    day_files.make(served.archive, served.site, served.today, "drawing-1-0.svg")
    served.configure(approval=True)
    own, today = served.public.get("/d/20270513-1/").text, served.public.get("/").text
    assert "Your drawing is waiting" in own and lead(today) == "28 traces so far."
    assert "drawing-1" not in own + today and served.public.get(file).status == 404
    served.archive.approve(served.today, served.heart, 0)
    assert file[1:] in served.public.get("/d/20270513-1/").text
    assert served.public.get(file).status == 200


def test_two_walkers_share_one_card_and_one_page(served):
    day = served.archive.read(served.today)
    t = day.tracks[0].t
    verdicts = {one: Verdict(one, (Drawing(t[0], t[-1], 1, partner=other),)) for one, other in ((1, 2), (2, 1))}
    store_day(served.archive, replace(day, style=replace(day.style, date=dt.date(2027, 5, 1)), verdicts=verdicts))
    assert served.public.get("/day/2027-05-01").text.count("A drawing walked") == 1
    first, second = (served.public.get(f"/d/20270501-{track}/").text for track in (1, 2))
    assert first == second and "Drawn by walking together" in first


@given(st.dates(dt.date(1971, 1, 1)), st.integers(0, 10**14), st.integers(0, 999))
def test_a_drawings_key_is_read_back(date, track_id, index):
    assert DrawingKey.parse(drawing_link("", date, track_id, index).removeprefix("/d/?")) == (date, track_id, index)


@pytest.mark.parametrize(
    ("header", "language"),
    [
        ("de-AT", "de"),
        ("it, EN-us;q=0.9, de;q=0.8", "en"),
        ("en;q=0.2, de ; q=0.7", "de"),
        ("de;q=0, en;q=0.1", "en"),
        ("ja, *;q=0.5", "fr"),
        ("", "fr"),
        (";;q=,,", "fr"),
    ],
)
def test_the_browser_chooses_the_language_and_else_the_site_does(header, language):
    assert languages.chosen(header, "fr") == language


def test_pages_come_with_local_dates_and_a_chosen_language_is_kept(served):
    today = served.public.get("/", GERMAN).text
    assert "<h1>Donnerstag, 13. Mai</h1>" in today
    assert lead(today) == "Bisher 28 Spuren und 1 Zeichnung."
    assert "Unter dieser Adresse" in served.public.get("/nowhere", GERMAN).text
    french = served.public.get("/calendar?lang=fr", GERMAN).text
    assert '<a href="day/2027-05-11/?lang=fr" aria-label="mardi 11 mai"' in french
    served.configure(language="fr")
    assert "<em>un cœur</em>" in served.public.get("/sign").text
    assert 'lang="en"' in served.public.get("/console", GERMAN).text[:50]


@pytest.mark.parametrize("language", ["de", "fr"])
def test_every_text_of_the_templates_is_translated_and_no_other(language):
    found = extract_from_dir(WEB / "templates", [("*.html", "jinja2")], {"*.html": {"trimmed": "1", "silent": "0"}})
    texts = {(text if isinstance(text, str) else text[0]) for _, _, text, *_ in found}
    with (languages.CATALOGUES / f"{language}.po").open("rb") as file:
        catalogue = read_po(file)
    messages = [message for message in catalogue if message.id]
    assert {message.id[0] if message.pluralizable else message.id for message in messages} == texts
    assert all(message.string and all(message.string) and not message.fuzzy for message in messages)
    assert not list(catalogue.check())


def test_the_sites_own_words_stay_text_on_every_page(served):
    served.configure(
        title=HOSTILE, place=HOSTILE, about=HOSTILE, imprint=HOSTILE, privacy_url='https://a.example/"><hr'
    )
    for path in ("/", "/calendar", "/about", "/imprint", "/sign", "/d/20270513-1/", "/console", "/nowhere"):
        text = served.public.get(path, GERMAN).text
        assert text.count("&lt;script&gt;alert(&#34;{{ 6 * 7 }} %(x)s&#34;)") == text.count("alert(") >= 2, path
        assert '/"><hr' not in text
    for key in ("privacy_url", "public_url"):
        with pytest.raises(ValueError, match="no public web address"):
            served.configure(**{key: "javascript:alert(1)"})


@pytest.mark.parametrize("expire_copies", [False, True])
def test_visitors_are_promised_no_deletion_that_the_backup_does_not_keep(served, expire_copies):
    limits = {"keep_tracks_days": 30, "backup": served.folder / "backup", "expire_copies": expire_copies}
    site = served.wall.site
    served.wall.site = site.model_copy(update={"archive": site.archive.model_copy(update=limits)})
    assert ("kept for longer" in served.public.get("/about").text) != expire_copies
    assert ("30 days" in served.public.get("/sign").text) == expire_copies


def test_a_site_adds_its_logo_words_and_links(served):
    assert served.public.get("/imprint").status == served.public.get("/logo.png").status == 404
    Image.new("RGB", (8, 8)).save(served.folder / "Ours.PNG")
    about = {"en": "One.\n\nTwo.", "fr": "Un."}
    served.configure(logo=served.folder / "Ours.PNG", about=about, imprint="https://museum.example/imprint")
    text = served.public.get("/about", GERMAN).text
    assert "<p>One.</p><p>Two.</p>" in text
    assert "<p>Un.</p>" in served.public.get("/about?lang=fr").text
    assert '<a href="https://museum.example/imprint">Impressum' in text
    assert 'src="logo.png"' in text
    assert served.public.get("/logo.png").body == (served.folder / "Ours.PNG").read_bytes()
