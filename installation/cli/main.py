"""The `leave-a-trace` command. Nothing slow is imported until `main` is there to answer Ctrl-C."""

import atexit
import gc
import os
import signal
import sys

from installation.errors import Problem

TYPE_CHECKING = False  # `typing` is among the slow imports
if TYPE_CHECKING:
    import typer

INTERRUPTED = 130  # the exit status by which shells know Ctrl-C


def build() -> "typer.Typer":
    import typer

    from installation.cli import analyse, calibrate, export, moderation, palette, render, run, setup, track

    app = typer.Typer(
        help="An interactive artwork: a camera follows visitors, and a wall draws their paths.",
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    following = run.run, track.track, analyse.analyse, analyse.learn
    showing = render.render, render.timelapse, export.export, export.report, export.publish
    tending = moderation.withdraw, moderation.clear, moderation.erase, setup.init, setup.doctor, setup.status
    for command in *following, *showing, *tending:
        app.command()(command)
    app.add_typer(palette.app, name="palette")
    app.add_typer(calibrate.app, name="calibrate")
    return app


def main(arguments: list[str] | None = None) -> None:
    if not sys.platform.startswith("linux"):
        sys.exit("leave a trace runs only on Linux, so use a Linux machine or a virtual one.")
    for pool in ("OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"):
        os.environ.setdefault(pool, "1")  # on arrays as small as ours, their threads only spin
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, _interrupt)
    atexit.register(gc.freeze)  # or Python spends a tenth of a second on freeing its modules one by one
    try:
        build()(arguments, prog_name="leave-a-trace")
    except Problem as problem:
        sys.exit(str(problem))
    except OSError as error:
        sys.exit(f"{error.filename}: {error.strerror}." if error.filename else f"{error}.")


def _interrupt(*_: object) -> None:
    """Unwind, so that no draft is left behind. A library that is being imported may make an error of its own of it."""
    sys.excepthook = lambda *_: os._exit(INTERRUPTED)
    raise KeyboardInterrupt
