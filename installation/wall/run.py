"""Start the wall's parts, keep them going, and stop them in order."""

import gc
import json
import logging
import sys
import tempfile
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from installation import clock
from installation.archive.folder import Archive
from installation.archive.recorder import Recorder
from installation.config import Site, names_a_file
from installation.export.picture import save_image
from installation.files import replacing
from installation.formats.track_files import is_track_file, read_tracks
from installation.model import UHD
from installation.render.screen import Headless, Screen
from installation.render.window import Window, has_display
from installation.sources.opening import is_live
from installation.wall.caretaker import LEARNT_NOTE, Caretaker
from installation.wall.conductor import Conductor
from installation.wall.display import Display
from installation.wall.feed import Feed
from installation.wall.logs import logging_to
from installation.wall.options import Options
from installation.wall.pipeline import Pipeline
from installation.wall.settings import SettingsFiles
from installation.wall.status import ADDRESS_NOTE
from installation.wall.wall import RunningWall
from installation.wall.watchdog import PATIENCE, Part, Watchdog, notify_systemd
from installation.web.server import WebServer

log = logging.getLogger(__name__)

ROUTINES_WAIT = 30.0  # at the end of a run that crossed a reset; what is left is done after the next start
SWITCH_SECONDS = 0.001  # Python's usual 5 ms would make the screen queue behind the tracker at every GL call


def run_wall(options: Options) -> None:
    reporting = options.screenshot or options.stats
    with Watchdog(farewell=PATIENCE if reporting else None) as watchdog, ExitStack() as stack:
        wall, archive = _assemble(options, stack, watchdog)
        stack.callback(wall.save)
        server = stack.enter_context(WebServer(wall, archive.folder, options.site, options.port))
        wall.recorder.note(ADDRESS_NOTE, server.address)
        first_day = wall.style.date
        wall.show()

        sys.setswitchinterval(SWITCH_SECONDS)
        gc.freeze()  # or each full collection would walk every imported module, and cost several frames
        wall.start()
        watchdog.save, watchdog.parts = wall.save, [*wall.parts(), Part("web server", lambda: server.progress)]
        notify_systemd("READY=1")
        print(server.greeting, flush=True)
        if isinstance(wall.display.screen, Headless):
            print(f"There is no window. See the picture at {server.address}live.jpg", flush=True)
        while wall.conductor.is_alive() and not watchdog.stopping.is_set() and not wall.display.screen.closed:
            wall.show()
            wall.display.wait_for_next_frame()

        ended = clock.steady()
        watchdog.parts = [Part("shutdown", lambda: ended)]
        wall.conductor.stop()
        if wall.conductor.problem:
            raise wall.conductor.problem
        _report(wall, options)
        if wall.style.date != first_day and wall.conductor.played_out:
            wall.caretaker.finish_routines(ROUTINES_WAIT)


def _assemble(options: Options, stack: ExitStack, watchdog: Watchdog) -> tuple[RunningWall, Archive]:
    files = SettingsFiles(options.site)
    site = files.current.site
    spec = options.source or site.camera.source
    folder = options.data or (site.archive.folder if is_live(spec) else None)
    if not folder:
        folder = watchdog.scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="leave-a-trace-")))
    archive = Archive(folder)
    feed = _open_feed(spec, site, options, archive, stack)
    options = replace(options, headless=options.headless or not has_display())
    screen = stack.enter_context(_open_screen(site, options))
    stack.enter_context(archive.lock())
    faults = stack.enter_context(logging_to(archive.folder / "wall.log"))
    for mistake in files.mistakes:
        log.warning("%s", mistake)
    if feed.live and options.speed != 1:
        log.warning("A live camera runs in real time, so --speed is ignored.")
    recorder = Recorder(archive)
    stack.callback(recorder.close)
    start = _start(options, site, feed)
    pipeline = Pipeline(files.current, archive, recorder, start, feed.floor)
    if not options.data:
        pipeline.add_history(feed.earlier())
    conductor = Conductor(feed, pipeline, files, start, options)
    caretaker = Caretaker(files, feed, pipeline, archive, recorder, lasting=not watchdog.scratch)
    display = Display(screen, feed.speed)
    return RunningWall(files, feed, pipeline, recorder, conductor, caretaker, display, faults), archive


def _open_feed(spec: str, site: Site, options: Options, archive: Archive, stack: ExitStack) -> Feed:
    if names_a_file(spec) and is_track_file(Path(spec)):
        from installation.wall.replay import Replay

        return Replay(read_tracks(Path(spec), site.calendar.zone), site, options.speed, options.duration)
    from installation.wall.watching import Watching  # a replay does without the tracker's libraries

    feed = Watching(spec, site, options.speed, archive.note(LEARNT_NOTE) if is_live(spec) else None)
    stack.callback(feed.close)
    if not options.site and not options.data:  # an installed wall waits for its camera; someone trying one is told
        feed.check_camera()
    return feed


def _open_screen(site: Site, options: Options) -> Screen:
    if options.headless:
        return Headless(options.size or UHD)
    fullscreen = options.fullscreen or (site.display.fullscreen and not options.size)
    return Window(options.size, fullscreen, site.display.monitor)


def _start(options: Options, site: Site, feed: Feed) -> float:
    if options.start:
        return options.start.replace(tzinfo=options.start.tzinfo or site.calendar.zone).timestamp()
    return feed.origin or clock.unix()


def _report(wall: RunningWall, options: Options) -> None:
    if options.screenshot:
        changes = wall.pipeline.today.take_changes()
        wall.display.apply(changes)
        wall.display.painter.paint(changes.t)
        save_image(wall.display.painter.picture(), options.screenshot)
    if options.stats:
        with replacing(options.stats) as draft:
            draft.write_text(json.dumps(wall.stats(), indent=2) + "\n")
