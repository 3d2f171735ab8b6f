"""`python -m lanecl` runs the command."""

import os
import signal
import subprocess
import sys

from lanecl import command

if sys.platform == "win32":
    # There `exec` would return to the shell at once. Ctrl-C reaches the command by itself.
    signal.signal(signal.SIGINT, lambda *_: None)
    sys.exit(subprocess.call([str(command()), *sys.argv[1:]]))
# The command's children would inherit what Python ignores.
signal.signal(signal.SIGPIPE, signal.SIG_DFL)
signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
os.execv(command(), ["lanecl", *sys.argv[1:]])
