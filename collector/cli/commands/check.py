from contextlib import closing, suppress
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from collector.cli.options import Common
from collector.cli.terminal import print_json, say
from collector.model.connector import Check, ConnectorError
from collector.model.errors import UsageError

if TYPE_CHECKING:
    from collector.settings.schema import Settings
    from collector.sync.sample import Sample
    from collector.sync.sources import Source


def command(
    common: Common,
    names: Annotated[
        list[str] | None, typer.Argument(metavar="SOURCE", help="Default: all that are on.")
    ] = None,
) -> None:
    """Test the settings and the login, sample each relation, and name any missing grant."""

    settings = common.settings()
    if not names and not settings.sources:
        raise UsageError("no sources are configured: write lineage.yaml, or give --config")
    on = [name for name, own in settings.sources.items() if own.enabled]
    sources, mistakes = _opened(names or on, settings, with_the_rest=not names)
    results, sampled = {}, []
    for source in sources:
        checks = _checked(source)
        samples = _sampled(source, settings, checks)
        results[source.name] = checks
        sampled += [{"source": source.name, **asdict(sample)} for sample in samples]
        if not common.wants_json:
            _print(source, checks, samples)
    if not common.wants_json and not names:
        for name in sorted(settings.sources.keys() - set(on)):
            say(f"{name} is switched off; name it to check it anyway")
    if mistakes:
        raise UsageError("\n".join(dict.fromkeys(mistakes)))
    if common.wants_json:
        listed = [{"source": n, **c._asdict()} for n, checks in results.items() for c in checks]
        print_json({"checks": listed, "samples": sampled})
    if not names:
        _try_store(settings.store)
    passed = [check.ok for checks in results.values() for check in checks]
    raise typer.Exit(0 if all(passed) else 3 if any(passed) else 1)


def _opened(
    names: list[str], settings: "Settings", *, with_the_rest: bool
) -> tuple[list["Source"], list[str]]:
    """The sound sources and every wrong setting. The rest are the others that the daemon needs."""
    from collector.settings.load import explanation_settings, forward_targets
    from collector.sync.sources import open_source

    sources, mistakes = [], []
    for name in dict.fromkeys(names):
        try:
            sources.append(open_source(name, settings))
        except UsageError as error:
            mistakes.append(str(error))
    for read in (forward_targets, explanation_settings) if with_the_rest else ():
        try:
            read(settings)
        except UsageError as error:
            mistakes.append(str(error))
    return sources, mistakes


def _try_store(url: str) -> None:
    from collector.store.store import NoStore, Store

    with suppress(NoStore):
        Store(url, create=False).close()


def _checked(source: "Source") -> list[Check]:
    checks: list[Check] = []
    try:
        with closing(source.connector):
            checks.extend(source.connector.check())
    except ConnectorError as error:
        checks.append(Check("connection", False, str(error), error.remedy))
    return [check._replace(detail=source.explained(check.detail)) for check in checks]


def _sampled(source: "Source", settings: "Settings", checks: list[Check]) -> list["Sample"]:
    """Adds to `checks` each failure that only reading shows."""
    from collector.sync.sample import sample_source
    from collector.workers.workers import Workers

    if checks and not any(check.ok for check in checks):
        return []
    samples: list[Sample] = []
    try:
        with Workers.configured(settings.parsing) as workers:
            samples.extend(sample_source(source, settings, workers))
    except ConnectorError as error:
        checks.append(Check("relations", False, source.explained(str(error)), error.remedy))
    failed = {check.subject for check in checks if not check.ok}
    for sample in samples:
        if sample.error and sample.relation not in failed:
            checks[:] = [check for check in checks if check.subject != sample.relation]
            checks.append(Check(sample.relation, False, sample.error, sample.remedy))
    return samples


def _print(source: "Source", checks: list[Check], samples: list["Sample"]) -> None:
    say(f"{source.name} ({source.settings.type}, namespace {source.namespace})")
    said = {check.detail for check in checks}
    unsaid = {sample.relation: sample for sample in samples if not sample.error}
    for check in checks:
        sample = unsaid.pop(check.subject, None)
        detail = "; ".join(filter(None, [_counted(sample) if sample else "", check.detail]))
        say(f"  {'ok     ' if check.ok else 'FAILED '} {check.subject}{detail and ': '}{detail}")
        for line in (check.remedy or "").splitlines():
            say(f"            {line}")
        if sample:
            _warn(sample, said)
    for sample in unsaid.values():
        say(f"  sample  {sample.relation}: {_counted(sample)}")
        _warn(sample, said)


def _counted(sample: "Sample") -> str:
    rows = f"{sample.rows} row{'' if sample.rows == 1 else 's'}"
    return f"{'first ' if sample.more else ''}{rows}, {sample.understood} understood"


def _warn(sample: "Sample", said: set[str]) -> None:
    for warning in sample.warnings:
        if warning not in said:
            say(f"  WARNING {sample.relation}: {warning}")
