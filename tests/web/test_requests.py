"""What the server refuses, and that a refusal changes nothing."""

import re
import socket

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from installation.config import Site
from installation.files import shipped
from installation.web.console.api import console_routes
from tests.support.web import Client

PALETTE = {"name": "Ours", "colours": ["navy", "gold"]}


def change(served, changes):
    seen = served.console.get("/api/settings").json["values"]
    return served.console.send("PATCH", "/api/settings", {"seen": seen, "changes": changes})


def test_every_request_of_the_console_needs_the_secret(served):
    before, routes = served.files(), console_routes(served.wall, served.archive, None, None, None)
    assert len(routes) > 15
    for route in routes:
        path = route.path_format.format(
            date=served.today, track=1, index=0, file="ember", stage="camera", name="camera"
        )
        for method in route.methods:
            assert served.public.send(method, path, {}).status == 401, path
            assert Client(served.address, served.secret[:-1]).send(method, path, {}).status == 401, path
            assert served.public.send(method, f"{path}?secret={served.secret}", {}).status == 401, path
    assert served.files() == before
    assert served.wall.relearnt == 0


@pytest.mark.parametrize("secret", ["", "\n", "short"])
def test_a_missing_or_short_secret_locks_the_console(served, secret):
    (served.folder / "secret.txt").write_text(secret)
    answer = Client(served.address, secret.strip()).get("/api/settings")
    assert answer.status == 403
    assert "12 characters" in answer.json["error"]


def test_another_site_cannot_drive_or_frame_the_console(served, page, enter):
    enter(served, "health")
    before, other = served.files(), "http://127.0.0.1:1/"  # never reached: the browser is handed its page
    page.route(other, lambda route: route.fulfill(content_type="text/html", body="<p>Another site"))
    page.goto(other)
    outcomes = page.evaluate(
        """([address, secret]) => Promise.allSettled([
            fetch(address + "api/clears", {method: "POST", mode: "no-cors", credentials: "include"}),
            fetch(address + "api/clears", {method: "POST", headers: {"X-Console-Secret": secret}}),
        ]).then((all) => all.map((each) => each.status))""",
        [served.address, served.secret],
    )
    assert outcomes[1] == "rejected"
    assert served.console.send("POST", "/api/clears", headers={"Sec-Fetch-Site": "cross-site"}).status == 403
    assert "frame-ancestors 'none'" in served.public.get("/console").headers["Content-Security-Policy"]
    assert served.files() == before


def test_a_site_that_points_its_own_name_at_the_wall_learns_nothing(served):
    foreign = ["other.example", "other.example:8400", "localhost.other.example", "127.0.0.1.other.example", "[", ""]
    paths = ["/", "/live.jpg", "/health", "/calendar", f"/day/{served.today}/tracks.csv", "/api/settings", "/nowhere"]
    answers = [served.console.get(path, {"Host": host}) for host in foreign for path in paths]
    ((status, text),) = {(answer.status, answer.text) for answer in answers}
    assert (status, "names = " in text) == (403, True)
    assert served.wall.pictures_taken == 0


def test_addresses_the_machines_name_and_the_sites_names_are_answered(served):
    machine = socket.gethostname()
    for host in ("localhost:9000", "LOCALHOST.", "192.0.2.7:8400", "[::1]:8400", machine, f"{machine}.local:8400"):
        assert served.public.get("/health", {"Host": host}).status == 200, host
    for typed, host in [
        (["a.example", "Wall.Example.org"], "wall.example.org:443"),
        ("https://museum.example/art/wall/", "museum.example"),
        (["charité.example"], "xn--charit-gva.example"),
    ]:
        assert served.public.get("/health", {"Host": host}).status == 403
        served.wall.site = Site(web={"names": typed})
        assert served.public.get("/health", {"Host": host}).status == 200
    with pytest.raises(ValueError, match="write it in full"):
        Site(web={"names": ["*.example.org"]})


def test_nothing_but_published_files_can_be_reached(served):
    day = f"/day/{served.today}"
    paths = [
        *("/secret.txt", "/site.toml", "/archive/wall.log", "/static/", "/static/../templates/frame.html"),
        *(
            "/static/../../site.toml",
            "/static/%2e%2e/%2e%2e/site.toml",
            f"/static/{served.site_file}".replace(" ", "%20"),
        ),
        *(f"{day}/day.sqlite", f"{day}/..%2fday.sqlite", f"{day}/../../../secret.txt", f"{day}/.sources.json"),
        *(f"{day}/%00", f"{day}/drawing-2-0.png", f"{day}/drawing-1-1.png", f"{day}/drawing-{'9' * 5000}-0.png"),
        *("/day/..%2f..", "/day/2027-02-30", "/day/0001-01-01", "/day/9999-12-31/tracks.csv", "/day/2027-05-01"),
        *("/calendar/1999", "/calendar/-1", "/calendar/%3Cscript%3E", "/%ff"),
    ]
    for path in paths:
        answer = served.public.get(path)
        assert answer.status == 404, path
        assert not re.search(f"{re.escape(served.secret)}|my site|<script>", answer.text), path
    assert served.console.send("PUT", "/api/palettes/..%2Fsite", {"version": "", "palette": PALETTE}).status == 404


def test_bad_requests_are_refused_in_words_and_change_nothing(served):
    before = served.files()
    bad_changes = [
        ({"display": {"fade": 0}}, "display.fade"),
        ({"display": {"rotate": 45}}, "display.rotate"),
        ({"display": {"fade": {"a": [None]}}}, "cannot be saved"),
        ({"display": {"fullscreen": False}}, "cannot change display.fullscreen"),
        ({"web": {"secret_file": "site.toml"}}, "unknown setting 'web'"),
        ({"pins": {"2027-06-01": {"ink": "bluish"}}}, "not a colour"),
        ({"pins": {"2027-05-12": {"ink": "red"}}}, "12 May 2027 is over"),
        ({"hours": {"monday": "sometimes"}}, "no opening time"),
        ({"pins": {"0001-01-01": {"ink": "red"}}}, "1971"),
    ]
    requests = [
        *(("PATCH /api/settings", {"changes": bad}, 422, why) for bad, why in bad_changes),
        ("PATCH /api/settings", {"seen": {"display": {"fade": 3}}, "changes": {"display": {"fade": 2}}}, 409, "ink"),
        ("PATCH /api/settings", b"{", 422, "not JSON"),
        ("PATCH /api/settings", b"[" * 50_000, 422, "not JSON"),
        ("PUT /api/palettes/ember", {"version": "old", "palette": PALETTE}, 409, "has changed Ember"),
        ("POST /api/palettes", {"palette": {"name": "None"}}, 422, "give either a list"),
        ("POST /api/palettes", {"palette": {**PALETTE, "name": "Ember"}}, 422, "another name"),
        ("DELETE /api/retired/ember.toml", None, 404, "not among the retired"),
        ("POST /api/week", {"date": "9999-12-31"}, 422, "date"),
        (f"PUT /api/days/{served.today}/withdrawn/999", None, 422, "no track 999"),
        (f"PUT /api/days/{served.today}/withdrawn/x", None, 404, "Not Found"),
        ("PUT /api/days/2020-01-01/withdrawn/1", None, 404, "no record"),
        (f"GET /api/days/{served.today}/tracks?page=-1", None, 422, "page: it must be 0 or more."),
        ("DELETE /api/clears", {}, 422, "missing"),
        (f"PUT /api/days/{served.today}/approved/2/0", None, 422, "no such drawing"),
        (f"POST /api/days/{served.today}/spans", {"start": "noon"}, 422, "like 14:30"),
        (f"POST /api/days/{served.today}/spans", {"start": "12:00", "end": "11:00"}, 422, "not later"),
        ("GET /api/clears", None, 405, "Not Allowed"),
        ("GET /api/camera/x-ray", None, 404, "The stages are"),
    ]
    for address, body, status, why in requests:
        answer = served.console.send(*address.split(), body)
        assert (answer.status, why in answer.json.get("error", "")) == (status, True), (address, answer.json)
    assert served.console.send("PATCH", "/api/settings", b" " * 100_001).status == 413
    assert served.console.send("POST", "/api/week", {}, {"Content-Type": "text/plain"}).status == 415
    assert served.files() == before


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.sampled_from(["red", "rgb(1e999 0 0)"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["ink", "note", "", "dark"]), inner),
    max_leaves=5,
)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=25)
@given(JSON)
def test_no_value_breaks_the_server_or_the_site_file(served, value):
    answers = [
        change(served, {"display": {"fade": value}}),
        served.console.send("POST", "/api/cameras", {"name": value, "source": value}),
        change(served, {"pins": {"2027-06-01": {"note": value, "ink": "red"}}}),
        served.console.send("POST", "/api/floor/check", {"masks": value, "area": value}),
        served.console.send("POST", "/api/week", {"date": "2027-06-01", "palette": {"colours": [value]}}),
    ]
    assert {answer.status for answer in answers} <= {200, 422}, [answer.text for answer in answers]
    assert served.site.calendar.seed == 1
    if answers[2].status == 200 and isinstance(value, str):
        assert [pin.note for pin in served.site.pins.values()] == [value]


def test_the_title_stays_text(served):
    web = served.wall.site.web.model_copy(update={"title": '</title><script>$root "x"'})
    served.wall.site = served.wall.site.model_copy(update={"web": web})
    for path in ("/", "/calendar", "/console", "/nowhere"):
        text = served.public.get(path).text
        assert text.count("&lt;/title&gt;&lt;script&gt;$root &#34;x&#34;") == text.count("$root") >= 2


def test_shipped_palettes_are_copied_and_never_written(served):
    served.site_file.write_text(served.site_file.read_text().replace('palettes = "palettes"', ""))
    originals, own = {path: path.read_bytes() for path in shipped("palettes").iterdir()}, served.files()
    ember = next(entry for entry in served.console.get("/api/palettes").json["palettes"] if entry["file"] == "ember")
    saved = served.console.send("PUT", "/api/palettes/ember", {"version": ember["version"], "palette": PALETTE})
    assert saved.status == 200
    assert served.site.calendar.palettes == served.folder / "palettes-2"
    assert "Ours" in (served.folder / "palettes-2/ember.toml").read_text()
    assert {path: path.read_bytes() for path in originals} == originals
    assert (served.folder / "palettes/ember.toml").read_bytes() == own[served.folder / "palettes/ember.toml"]


def test_with_a_broken_site_file_curators_can_still_withdraw(served):
    served.site_file.write_text("[display\n")
    assert "line 1" in served.console.get("/api/settings").json["unsaveable"]
    assert change(served, {"display": {"fade": 2}}).status in (409, 422)
    assert served.console.send("PUT", f"/api/days/{served.today}/withdrawn/1").status == 200
    assert served.site_file.read_text() == "[display\n"


def test_health_fails_when_unwell_and_gives_details_only_for_the_secret(served):
    assert served.public.get("/health").status == 200
    served.wall.figures = {"well": False}
    public = served.public.get("/health")
    assert (public.status, public.json["private"]) == (503, False)
    assert served.console.get("/health").json["private"]
    assert served.public.get("/health", {"X-Console-Secret": "a guess"}).status == 401
