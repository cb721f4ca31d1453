"""What all commands have in common."""

import subprocess
import sys

import pytest

# Ctrl-C arrives just as a library is imported, which passes it on or, as compiled ones do, reports a failed import.
INTERRUPTED_IMPORT = """
import signal, sys

class Finder:
    def find_spec(name, *_):
        if name == {library!r}:
            try:
                signal.raise_signal(signal.SIGINT)
            except KeyboardInterrupt:
                raise {error}

sys.meta_path.insert(0, Finder)
from installation.cli.main import main
main(["palette", "show"])
"""


@pytest.mark.parametrize(("library", "error"), [("typer", "KeyboardInterrupt"), ("numpy", "ImportError")])
def test_ctrl_c_during_the_start_ends_a_command_quietly(library, error):
    program = INTERRUPTED_IMPORT.format(library=library, error=error)
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, timeout=300)
    assert (done.returncode, done.stdout, done.stderr) == (130, "", "")
