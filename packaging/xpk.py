#!/usr/bin/env python3
"""Starts xpk, for scripts that run `python3 xpk.py` or `python3 -m xpk`. It can be copied anywhere."""

import os
import shutil
import signal
import sys
from pathlib import Path


def main() -> None:
    here = Path(__file__).resolve().parent
    # The program that was installed with this file beats another on PATH.
    folders = os.get_exec_path()
    for layout in ("share/xpk", "lib*/python*/*-packages"):
        if here.match(layout):
            folders.insert(0, str(here.parents[layout.count("/")] / "bin"))
    program = shutil.which("xpk", path=os.pathsep.join(folders))
    if program is None or Path(program).samefile(__file__):
        sys.exit("error: the program xpk is not on PATH")
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and xpk would inherit that.
    os.execv(program, [program, *sys.argv[1:]])


if __name__ == "__main__":
    main()
