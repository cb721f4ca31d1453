"""Start the wall, keep it going, and stop it in order."""

import gc
import json
import sys
from contextlib import ExitStack

from installation import clock
from installation.export.picture import save_image
from installation.files import replacing
from installation.render.screen import Headless
from installation.wall.options import Options
from installation.wall.running_wall import RunningWall
from installation.wall.status import ADDRESS_NOTE
from installation.wall.watchdog import PATIENCE, Watchdog, notify_systemd
from installation.web.server import WebServer

ROUTINES_WAIT = 30.0  # at the end of a run that crossed a reset; what is left is done after the next start
SWITCH_SECONDS = 0.001  # Python's usual 5 ms would make the screen queue behind the tracker at every GL call


def run_wall(options: Options) -> None:
    reporting = options.screenshot or options.stats
    with Watchdog(farewell=PATIENCE if reporting else None) as watchdog, ExitStack() as stack:
        wall = RunningWall(options, stack, watchdog)
        stack.callback(wall.save)
        server = stack.enter_context(WebServer(wall, wall.archive.folder, options.site, options.port))
        wall.recorder.note(ADDRESS_NOTE, server.address)
        first_day = wall.style.date
        wall.show()

        sys.setswitchinterval(SWITCH_SECONDS)
        gc.freeze()  # or each full collection would walk every imported module, and cost several frames
        wall.start()
        watchdog.save, watchdog.parts = wall.save, {**wall.parts(), "web server": lambda: server.progress}
        notify_systemd("READY=1")
        print(server.greeting, flush=True)
        if isinstance(wall.display.screen, Headless):
            print(f"There is no window. See the picture at {server.address}live.jpg", flush=True)
        server.warm_up()
        while wall.loop.is_alive() and not watchdog.stopping.is_set() and not wall.display.screen.closed:
            wall.show()
            wall.display.wait_for_next_frame()

        ended = clock.steady()
        watchdog.parts = {"shutdown": lambda: ended}
        wall.loop.stop()
        if wall.loop.problem:
            raise wall.loop.problem
        _write_screenshot_and_stats(wall, options)
        if wall.style.date != first_day and wall.loop.played_out:
            wall.poller.finish_routines(ROUTINES_WAIT)
        watchdog.parts = {"shutdown": lambda: wall.recorder.progress}  # a slow disk gets all the time that it needs


def _write_screenshot_and_stats(wall: RunningWall, options: Options) -> None:
    if options.screenshot:
        update = wall.pipeline.today.take_update()
        wall.display.apply(update)
        wall.display.painter.paint(update.t)
        save_image(wall.display.painter.picture(), options.screenshot)
    if options.stats:
        with replacing(options.stats) as draft:
            draft.write_text(json.dumps(wall.monitor.stats(), indent=2) + "\n")
