"""The `leave-a-trace` command."""

import importlib
import os
import signal
import sys

import typer

from installation.errors import Problem

# Each module holds a function of its own name, or a group of subcommands called `app`.
COMMANDS = "run track analyse learn render timelapse export palette calibrate withdraw clear init doctor status"


def build() -> typer.Typer:
    app = typer.Typer(
        help="An interactive artwork: a camera follows visitors, and a wall draws their paths.",
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
    )
    app.callback()(lambda: None)
    for name in COMMANDS.split():
        module = importlib.import_module(f"installation.cli.{name}")
        if hasattr(module, "app"):
            app.add_typer(module.app, name=name)
        else:
            app.command(name)(getattr(module, name))
    return app


def main(arguments: list[str] | None = None) -> None:
    for pool in ("OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"):
        os.environ.setdefault(pool, "1")  # on arrays as small as ours, their threads only spin
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # like Ctrl-C, so that no draft is left behind
    try:
        build()(arguments, prog_name="leave-a-trace")
    except Problem as problem:
        sys.exit(str(problem))
    except OSError as error:
        sys.exit(f"{error.filename}: {error.strerror}." if error.filename else f"{error}.")
