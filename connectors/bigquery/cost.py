"""What a sync would bill, from dry runs of its queries."""

from collections.abc import Callable, Iterable

from collector.model.plugin import ConnectorError
from connectors.warehouse import attempt

Estimate = Callable[[], int | None]

_LEAST_BILLED = 10 * 2**20
_UNITS = ("MiB", "GiB", "TiB")


def describe_cost(catalog: Iterable[Estimate], day: Iterable[Estimate], cap: int | None) -> str:
    """`day` has the queries for one day of history. Raises if BigQuery would refuse one as dear."""
    of_catalog, of_day = list(map(_billed, catalog)), list(map(_billed, day))
    known = [billed for billed in of_catalog + of_day if billed]
    if not known:
        return "BigQuery gave no estimate"
    detail = (
        f"a sync would bill up to {_size(sum(of_catalog))} for the catalog, and "
        f"{_size(sum(of_day))} for each day of history that it reads"
    )
    if unknown := len(of_catalog + of_day) - len(known):
        detail += f" (queries without an estimate: {unknown})"
    if cap and max(known) > cap:
        raise ConnectorError(
            f"{detail}. One query's {_size(max(known))} is above maximum_bytes_billed",
            remedy=f"raise maximum_bytes_billed to {max(known)} or more, or lower longest_job",
        )
    return detail


def _billed(estimate: Estimate) -> int:
    """0 where there is no estimate. The relation's own check reports a refusal."""
    scanned = attempt(estimate)
    return max(scanned, _LEAST_BILLED) if isinstance(scanned, int) else 0


def _size(count: int) -> str:
    power = sum(count >= 2**bits for bits in (30, 40))
    return f"{count / 2 ** (20 + 10 * power):.1f} {_UNITS[power]} ({count:,} bytes)"
