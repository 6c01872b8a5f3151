"""What the worker tests run in other processes."""

import ctypes
import os
import re
import time
from pathlib import Path

import psutil

_leaked = []


def act(item):
    match item:
        case "hang":
            # Compiled code that never gives the interpreter back.
            re.fullmatch(r"(a+)+b", "a" * 80)
        case "crash":
            ctypes.string_at(0)
        case "exit":
            os._exit(7)
        case "grow":
            while True:
                _leaked.append(b"x" * (8 << 20))
                time.sleep(0.005)
        case "leak":
            _leaked.append(b"x" * (30 << 20))
            time.sleep(0.06)
        case "raise":
            raise ValueError("hunter2")
        case "recurse":
            return act(item)
        case "print":
            print("noise", flush=True)
        case "pid":
            return os.getpid()
        case "nap":
            time.sleep(0.15)
        case ("touch", path):
            Path(path).write_text(str(os.getpid()))
        case ("touch and hang", path):
            act(("touch", path))
            act("hang")
        case ("touch and wait", path, until):
            if not Path(path).exists():
                Path(path).write_text(str(os.getppid()))
            eventually(Path(until).exists)
    return item


def act_in_stages(stages):
    for stage in stages:
        result = act(stage)
        yield
    return result


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return result


def pid_in(path):
    return int(eventually(lambda: path.exists() and path.read_text()))


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
