"""`python -m fewcast` is the fewcast program."""

import os
import signal
import sys

from fewcast import _library

if __name__ == "__main__":
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and exec would keep that
    os.execv(_library.program(), ["fewcast", *sys.argv[1:]])
