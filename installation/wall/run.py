"""Start the wall's parts, keep them going, and stop them in order."""

import gc
import json
import logging
import sys
import tempfile
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path

from installation import clock
from installation.archive.folder import Archive
from installation.archive.recorder import Recorder
from installation.config import Site
from installation.export.picture import save_image
from installation.files import replacing
from installation.formats.track_files import read_tracks
from installation.geometry.learnt import learnt_from_json
from installation.model import UHD
from installation.render.screen import Headless, Screen
from installation.render.window import Window, has_display
from installation.wall.alerts import Heartbeat, Notifier
from installation.wall.display import Display
from installation.wall.feed import Feed, has_real_cameras, replayed_file
from installation.wall.health import Health
from installation.wall.logs import logging_to
from installation.wall.loop import PipelineLoop
from installation.wall.options import Options
from installation.wall.pipeline import Pipeline
from installation.wall.poller import LEARNT_NOTE, Poller
from installation.wall.replay import Replay
from installation.wall.running_wall import RunningWall
from installation.wall.settings import SettingsFiles
from installation.wall.status import ADDRESS_NOTE
from installation.wall.watchdog import PATIENCE, Watchdog, WatchedPart, notify_systemd
from installation.web.server import WebServer

log = logging.getLogger(__name__)

ALERTS_NOTE = "alerts"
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
        watchdog.save, watchdog.parts = wall.save, [*wall.parts(), WatchedPart("web server", lambda: server.progress)]
        notify_systemd("READY=1")
        print(server.greeting, flush=True)
        if isinstance(wall.display.screen, Headless):
            print(f"There is no window. See the picture at {server.address}live.jpg", flush=True)
        server.warm_up()
        while wall.loop.is_alive() and not watchdog.stopping.is_set() and not wall.display.screen.closed:
            wall.show()
            wall.display.wait_for_next_frame()

        ended = clock.steady()
        watchdog.parts = [WatchedPart("shutdown", lambda: ended)]
        wall.loop.stop()
        if wall.loop.problem:
            raise wall.loop.problem
        _report(wall, options)
        if wall.style.date != first_day and wall.loop.played_out:
            wall.poller.finish_routines(ROUTINES_WAIT)
        # A slow disk gets all the time that it needs.
        watchdog.parts = [WatchedPart("shutdown", lambda: wall.recorder.progress)]


def _assemble(options: Options, stack: ExitStack, watchdog: Watchdog) -> tuple[RunningWall, Archive]:
    files = SettingsFiles(options.site, options.source)
    site = files.current.site
    live = has_real_cameras(site, options.source)
    folder = options.data or (site.archive.folder if live else None)
    if not folder:
        folder = watchdog.scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="leave-a-trace-")))
    archive, speed = Archive(folder), 1.0 if live else options.speed
    feed: Feed
    if path := replayed_file(site, options.source):
        feed = replay = Replay(read_tracks(path, site.calendar.zone, options.hints), site, speed, options.duration)
        sensors, recorded_at = None, replay.origin
    else:
        from installation.sensing.sensors import Sensors  # a replay starts sooner without the tracker's libraries

        learnt = learnt_from_json(archive.note(LEARNT_NOTE)) if live else None
        feed = sensors = Sensors(site, options.source, speed, learnt)
        recorded_at = None
        stack.callback(sensors.close)
        if not options.site and not options.data:  # an installed wall waits for its camera; someone trying one is told
            sensors.check()
    options = replace(options, headless=options.headless or not has_display())
    screen = stack.enter_context(_open_screen(site, options))
    recorder = Recorder(archive)
    stack.callback(recorder.close)
    warnings = stack.enter_context(logging_to(archive.folder / "wall.log"))
    files.log_notices()
    if speed != options.speed:
        log.warning("A live camera runs in real time, so --speed is ignored.")
    start = _chosen_start(options, site) or recorded_at or clock.unix()
    pipeline = Pipeline(files.current, archive, recorder, start, feed.floor)
    if sensors and sensors.demos and not options.data:
        pipeline.add_history(sensors.demos[0].earlier())
    loop = PipelineLoop(feed, pipeline, files, start, speed, options)
    poller = Poller(files, sensors, pipeline, archive, recorder, lasting=not watchdog.scratch)
    parts = files, sensors, pipeline, recorder, loop, poller, Display(screen, speed)
    told = archive.note(ALERTS_NOTE)
    notifier = Notifier(told if isinstance(told, dict) else {}, partial(recorder.note, ALERTS_NOTE))
    return RunningWall(*parts, Health(*parts, warnings, Heartbeat(), notifier)), archive


def _open_screen(site: Site, options: Options) -> Screen:
    if options.headless:
        return Headless(options.size or UHD)
    fullscreen = options.fullscreen or (site.display.fullscreen and not options.size)
    return Window(options.size, fullscreen, site.display.monitor)


def _chosen_start(options: Options, site: Site) -> float | None:
    if not options.start:
        return None
    return options.start.replace(tzinfo=options.start.tzinfo or site.calendar.zone).timestamp()


def _report(wall: RunningWall, options: Options) -> None:
    if options.screenshot:
        update = wall.pipeline.today.take_update()
        wall.display.apply(update)
        wall.display.painter.paint(update.t)
        save_image(wall.display.painter.picture(), options.screenshot)
    if options.stats:
        with replacing(options.stats) as draft:
            draft.write_text(json.dumps(wall.monitor.stats(), indent=2) + "\n")
