"""Checks that every warehouse connector makes: of its driver, its host and its relations."""

import ipaddress
from collections.abc import Callable, Iterable, Iterator
from importlib import import_module
from types import ModuleType
from typing import NamedTuple
from urllib.parse import SplitResult

from collector.model.plugin import Check, ConnectorError, InputError, LoginError


class Probe(NamedTuple):
    """`run` returns a detail to show, if any, or raises ConnectorError with the remedy."""

    subject: str
    run: Callable[[], str | None]


def run_probes(probes: Iterable[Probe]) -> Iterator[Check]:
    """One check for each probe, up to the first that shows that none of the rest can work."""
    for subject, run in probes:
        try:
            detail = run()
        except ConnectorError as error:
            yield Check(subject, False, str(error), error.remedy)
            if isinstance(error, LoginError | InputError):
                return
        else:
            yield Check(subject, True, detail or "")


def import_driver(module: str, extra: str) -> ModuleType:
    try:
        return import_module(module)
    except ImportError as error:
        raise LoginError(
            f"the {extra} driver cannot be loaded ({error})",
            remedy=f'pip install "lineage-collector[{extra}]"',
        ) from None


def is_loopback(host: str | None) -> bool:
    """Whether credentials may go to this host without TLS."""
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


def require_tls(url: SplitResult) -> None:
    if url.scheme == "http" and not is_loopback(url.hostname):
        raise ValueError("must use https, unless it is on this machine")
