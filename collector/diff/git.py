"""A folder as it was at a git ref, copied out with commands that only read.

`git archive` and `git checkout` would run the repository's filters, so blobs are read raw.
"""

import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile

from collector.model.errors import UsageError

_LINK = b"120000"
# A partial clone must not fetch what it lacks, since that writes to the repository.
_ENVIRONMENT = {"GIT_OPTIONAL_LOCKS": "0", "GIT_NO_LAZY_FETCH": "1", "GIT_TERMINAL_PROMPT": "0"}


@contextmanager
def at_ref(path: Path, ref: str) -> Iterator[Path]:
    """The copy of `path`, which does not exist if the ref has no such path."""
    path = path.resolve()
    folder = path if path.is_dir() else path.parent
    top = Path(os.fsdecode(_git(folder, "rev-parse", "--show-toplevel").rstrip(b"\n")))
    try:
        tree = _git(top, "rev-parse", "--verify", "--end-of-options", f"{ref}^{{tree}}")
    except UsageError:
        raise UsageError(
            f"--git: {top} has no ref {ref}. In CI, fetch it first, as with `git fetch origin main`"
        ) from None
    with TemporaryDirectory(prefix="lineage-") as scratch:
        # The same name, since a rule for targets may take it for a database's.
        copy = Path(scratch, top.name or "repository")
        _copy(top, tree.decode().strip(), folder.relative_to(top), copy)
        yield copy / path.relative_to(top)


def _copy(top: Path, tree: str, inner: Path, copy: Path) -> None:
    listing = _git(top, "ls-tree", "-r", "-z", tree, "--", inner.as_posix())
    entries = []
    for entry in filter(None, listing.split(b"\0")):
        head, _, name = entry.partition(b"\t")
        mode, kind, blob = head.split()
        parts = Path(os.fsdecode(name)).parts
        if kind == b"blob" and ".." not in parts and parts[0] != "/":
            entries.append((mode, blob, Path(*parts)))
        elif kind == b"commit" and (top / os.fsdecode(name)).is_dir():
            # A submodule's files are not in this repository, so both versions get the present ones.
            entries.append((kind, blob, Path(*parts)))
    links = {}
    with TemporaryFile() as blobs:
        wanted = b"".join(blob + b"\n" for mode, blob, _ in entries if mode != b"commit")
        _run(top, ["cat-file", "--batch"], wanted, blobs.fileno())
        blobs.seek(0)
        for mode, _, name_ in entries:
            (copy / name_).parent.mkdir(parents=True, exist_ok=True)
            if mode == b"commit":
                links[name_] = top / name_
                continue
            size = blobs.readline().split()[-1]
            if not size.isdigit():
                raise UsageError(f"--git: this clone lacks the old {name_}. Fetch the ref in full")
            data = blobs.read(int(size) + 1)[:-1]
            if mode == _LINK:
                links[name_] = _link_target(top, inner, name_, Path(os.fsdecode(data)))
            else:
                (copy / name_).write_bytes(data)
    # Links come last, so that nothing is written through one.
    for name_, target in links.items():
        if not os.path.lexists(copy / name_) and not any(p in links for p in name_.parents):
            (copy / name_).symlink_to(target)


def _link_target(top: Path, inner: Path, link: Path, target: Path) -> Path:
    """A link that leaves the copied folder leads to the work tree."""
    meant = Path(os.path.normpath(top / link.parent / target))
    return target if meant.is_relative_to(top / inner) and not target.is_absolute() else meant


def _git(folder: Path, *arguments: str) -> bytes:
    return _run(folder, [*arguments], b"", subprocess.PIPE)


def _run(folder: Path, arguments: list[str], given: bytes, output: int) -> bytes:
    command = ["git", "--literal-pathspecs", "-c", "core.fsmonitor=false", "-C", str(folder)]
    try:
        done = subprocess.run(
            [*command, *arguments],
            input=given,
            stdout=output,
            stderr=subprocess.PIPE,
            env=os.environ | _ENVIRONMENT,
            check=False,
        )
    except FileNotFoundError:
        raise UsageError("--git needs the program git, which is not installed") from None
    if done.returncode:
        cause = done.stderr.decode(errors="replace").strip().partition("\n")[0]
        raise UsageError(f"--git: {folder}: {cause.removeprefix('fatal: ')}")
    return done.stdout
