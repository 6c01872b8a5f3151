"""The folders of a stage that has no URL. It is one asset, but @out/users never feeds @out/orders.

A folder is a prefix of file names, as in Snowflake, and "" is the whole stage.
"""

from collections.abc import Iterable
from os.path import commonprefix

from collector.model.names import AssetName
from collector.model.per_run import looks_generated, without_partitions

# Begins the last name of a walk's point, to tell in which folder the walk has reached a column.
_MARK = "\x1f"


def folder_of(path: str) -> str:
    """For what follows `@stage/`. A name that each run makes anew becomes `*`."""
    path = path.lstrip("/")
    whole = without_partitions(path)
    whole += "/" * bool(whole and path.startswith(f"{whole}/"))
    return "/".join("*" if looks_generated(name) else name for name in whole.split("/"))


def folders_overlap(first: str, second: str) -> bool:
    """Whether a file may lie in both, as with `users/` and `users/eu`, but not `users_eu/`."""
    short, long = sorted((first.split("/"), second.split("/")), key=len)
    *folders, (start, name) = zip(short, long, strict=False)
    begins = name.startswith(start) or (len(short) == len(long) and start.startswith(name))
    return (begins or "*" in start + name) and all(a == b or "*" in a + b for a, b in folders)


def shared_folders(read: Iterable[tuple[AssetName, str]]) -> tuple[tuple[AssetName, str], ...]:
    """For each stage, the one folder that holds all that are read."""
    by_stage: dict[AssetName, list[str]] = {}
    for stage, folder in read:
        by_stage.setdefault(stage, []).append(folder)
    # By characters, since a folder is any start of a file's name.
    return tuple((stage, commonprefix(own)) for stage, own in by_stage.items())  # noqa: RUF071


def with_folder(path: tuple[str, ...], folder: str) -> tuple[str, ...]:
    return (*path, _MARK + folder) if folder else path


def split_folder(path: tuple[str, ...]) -> tuple[tuple[str, ...], str]:
    """The reverse of `with_folder`."""
    return (path[:-1], path[-1][1:]) if path and path[-1][:1] == _MARK else (path, "")
