"""The `forge` command."""

import os
import signal
import sys
from contextlib import ExitStack

from . import _native, cluster


def main() -> int:
    # Python's own handler would wait for the native code to return.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    # Mesa's layer for choosing a device complains where there is no desktop.
    os.environ["NODEVICE_SELECT"] = "1"
    arguments = ["forge", *sys.argv[1:]]
    with ExitStack() as cleanup:
        return _native.main(arguments, cluster.dispatcher(arguments, cleanup))


if __name__ == "__main__":
    sys.exit(main())
