"""The `lineage` command in a real process, forked from a server that has done the imports."""

import multiprocessing
import os
import sys
import tempfile
from pathlib import Path
from subprocess import CompletedProcess

_IMPORTED = [
    "alembic.command",
    "collector.cli.app",
    "collector.cli.syncing",
    "collector.daemon.service",
    "psycopg",
    "sqlalchemy.dialects.postgresql",
    "sqlalchemy.dialects.sqlite",
    "uvicorn.protocols.http.auto",
    # Each child loads the parent's main module again.
    "pytest",
]


def fork(function, *args, folder, env=None):
    """Starts `function` with this process's environment, not the one that the server began with."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(_IMPORTED)
    environment = {**os.environ, **(env or {})}
    process = context.Process(target=_enter, args=(folder, environment, function, args))
    process.start()
    return process


def _enter(folder, environment, function, args):
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    function(*args)


def run_forked(args, *, folder, env=None, stdin=None):
    with tempfile.TemporaryDirectory() as scratch:
        streams = [Path(scratch, name) for name in ("stdin", "stdout", "stderr")]
        streams[0].write_text(stdin or "")
        process = fork(_run, args, streams, folder=folder, env=env)
        try:
            process.join()
        finally:
            process.kill()
        return CompletedProcess(args, process.exitcode, *(s.read_text() for s in streams[1:]))


def _run(args, streams):
    from collector.cli import main

    for descriptor, file in enumerate(streams[1:], start=1):
        with file.open("w") as opened:
            os.dup2(opened.fileno(), descriptor)
    sys.argv[1:] = args
    with streams[0].open() as sys.stdin:
        main()
