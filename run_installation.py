"""Start the wall: the same as `leave-a-trace run`."""

import sys

from installation.cli.main import main

if __name__ == "__main__":
    main(["run", *sys.argv[1:]])
