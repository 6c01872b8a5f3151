"""What a batch of events means for their runs, and for those runs' parents. It writes nothing."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from collector.exchange.openlineage.accounts import Sender, account_of, told_to_parent
from collector.exchange.openlineage.events import Event
from collector.exchange.openlineage.facts import Facts, Topic
from collector.exchange.openlineage.jobs import job_as_sent, job_of
from collector.exchange.openlineage.queries import Analyses
from collector.exchange.openlineage.storing import UpdatedRun
from collector.graph.permissions.access import Access
from collector.model.keys import key_of
from collector.model.names import AssetName
from collector.model.records import Job
from collector.store.naming.directory import Directory
from collector.store.state import events


@dataclass(slots=True)
class _KnownRun:
    run_id: str | None
    facts: Facts
    # What the store holds of it.
    jobs: set[Job]
    execution: int | None
    # The places of its events in the batch, and how many of them said something new.
    places: list[int] = field(default_factory=list)
    new: int = 0


class Batch:
    """One look at the store. Runs are by their keys, and events by their places."""

    def __init__(
        self, directory: Directory, analyses: Analyses, source: str, access: Access | None
    ) -> None:
        self._directory = directory
        self._analyses = analyses
        self._access = access
        self._sender = Sender(source, access.who if access else None)
        self._runs: dict[int, _KnownRun] = {}
        self.updated: dict[int, UpdatedRun] = {}
        self.forbidden: list[int] = []
        self.duplicates = 0
        # Paths that its symlinks are the first to show to be tables.
        self.new_locations: list[AssetName] = []

    def work_out(self, read: Mapping[int, Event], run_ids: Iterable[str]) -> None:
        """`run_ids` are stored runs to account for again, although nothing new was said of them."""
        again = {key_of(run_id): run_id for run_id in run_ids}
        self._load(again | {event.key: event.run_id for event in read.values()})
        for place, event in read.items():
            run = self._runs[event.key]
            run.places.append(place)
            run.new += run.facts.upgrade() | run.facts.absorb(event.facts)
        due = [k for k, run in self._runs.items() if run.new or (k in again and run.jobs)]
        named = (self._runs[key].facts.datasets(Topic.INPUT, Topic.OUTPUT) for key in due)
        self._directory.load(dataset.name for datasets in named for dataset in datasets)
        self._account_for(due)
        linked = (asset for run in self.updated.values() for asset in run.account.assets)
        self.new_locations = self._directory.add_locations(linked)
        if self.new_locations:
            self._account_for(due)
        while due := self._tell_parents(due):
            self._account_for(due)
        for key, run in self._runs.items():
            if run.new and key not in self.updated:
                self.forbidden += run.places
            else:
                self.duplicates += len(run.places) - run.new

    def _load(self, run_ids: Mapping[int, str | None]) -> None:
        wanted = [key for key in run_ids if key not in self._runs]
        stored = events.load_runs(self._directory.db, wanted) if wanted else {}
        for key in wanted:
            packed, execution = stored.get(key, (None, None))
            facts = Facts.unpacked(packed) if packed else Facts()
            jobs = {job for job in (job_as_sent(facts), job_of(facts, run_ids[key])) if job}
            self._runs[key] = _KnownRun(run_ids[key], facts, jobs, execution)

    def _account_for(self, keys: Iterable[int]) -> None:
        """A run that names what the sender may not see is left as it is stored."""
        for key in keys:
            run = self._runs[key]
            account = account_of(
                run.run_id, run.facts, self._sender, self._directory, self._analyses
            )
            if self._access and not all(map(self._access.sees, account.touched)):
                self.updated.pop(key, None)
                continue
            self.updated[key] = UpdatedRun(
                key, run.run_id, run.facts.packed(), account, run.new, run.jobs, run.execution
            )

    def _tell_parents(self, keys: Iterable[int]) -> list[int]:
        """Returns the parents that learnt something. They keep it until their own events come."""
        parents = {
            key: parent
            for key in keys
            if key in self.updated and (parent := self._runs[key].facts.text(Topic.PARENT_RUN))
        }
        self._load({key_of(parent): parent for parent in parents.values()})
        changed = []
        for key, parent in parents.items():
            told = told_to_parent(self._runs[key].facts, self.updated[key].account)
            if key_of(parent) != key and self._runs[key_of(parent)].facts.absorb(told):
                changed.append(key_of(parent))
        return list(dict.fromkeys(changed))
