"""The `lineage` command in the background, with the scripted connector and a log file."""

import os
import resource
import sys
from datetime import timedelta
from pathlib import Path

from tests.forks import fork

_PLUGIN = Path(__file__).parent / "plugin"


def fork_lineage(folder, log, args, largest_file=None):
    log.touch()
    return fork(_run, log, args, largest_file, folder=folder)


def _run(log, args, largest_file):
    from collector.cli import main
    from collector.daemon import keeper

    keeper._LOOK_EVERY = timedelta(seconds=0.25)
    with log.open("a") as output:
        os.dup2(output.fileno(), 1)
        os.dup2(output.fileno(), 2)
    if largest_file:
        resource.setrlimit(resource.RLIMIT_FSIZE, (largest_file, largest_file))
    sys.path.append(str(_PLUGIN))
    sys.argv[1:] = args
    main()
