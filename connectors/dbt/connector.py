"""The `dbt` source: a project's artifacts, read from disk. dbt itself is never run."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import ClassVar, Literal

from collector.model.plugin import (
    DIALECTS,
    Check,
    Code,
    ConnectorSettings,
    Export,
    Feed,
    InputError,
    Origin,
    Record,
    SettingsPath,
    Snapshot,
    SourceInfo,
)
from connectors.dbt import quality, records, semantics, tags
from connectors.dbt.artifacts import Catalog, Freshness, Manifest, RunResults
from connectors.dbt.checks import checks
from connectors.dbt.project import Project
from connectors.files.connector import FilesConnector
from connectors.files.settings import FilesSettings

_MANIFEST = "manifest.json"
_DIALECT_OF_ADAPTER = {
    adapter: name
    for name, dialect in DIALECTS.items()
    for adapter in (name, *dialect.interop.dbt_adapters)
    # Projects on the other engines may be read by a warehouse's rules.
    if not dialect.interop.many_servers
}


class DbtSettings(ConnectorSettings):
    # The project's folder, its `target` folder, or the manifest itself.
    path: SettingsPath
    dialect: Literal[*DIALECTS]  # type: ignore[valid-type]
    # An export of the warehouse's columns, for the tables that catalog.json lacks.
    columns: SettingsPath | None = None
    # Snowflake's QUOTED_IDENTIFIERS_IGNORE_CASE.
    quoted_identifiers_ignore_case: bool = False


class DbtConnector:
    Settings: ClassVar[type[ConnectorSettings]] = DbtSettings

    def __init__(self, settings: DbtSettings) -> None:
        self._settings = settings
        # As the latest `feeds` loaded it.
        self._project: Project | None = None

    @property
    def info(self) -> SourceInfo:
        folds = self._settings.quoted_identifiers_ignore_case
        return SourceInfo("dbt", self._settings.dialect, fold_quoted=folds)

    def feeds(self) -> Sequence[Feed]:
        project, catalog, results, freshness = self._load()
        self._project = project

        def assets(_: object) -> Iterator[Record]:
            yield from records.assets(project, catalog)
            yield from quality.tests(project, results)
            if freshness:
                yield from quality.freshness(project, freshness)

        code = Origin.CODE
        feeds: list[Feed] = [
            *self._exported_columns(),
            Snapshot("dbt assets", assets, origin=code),
            Snapshot("dbt models", lambda _: records.models(project), origin=code),
            Snapshot("dbt metrics", lambda _: semantics.definitions(project), origin=code),
            Snapshot("dbt exposures", lambda _: records.exposures(project), origin=code),
            Snapshot("dbt tags", lambda _: tags.annotations(project), origin=code),
        ]
        if results:
            feeds.append(Export("dbt runs", lambda: records.runs(project, results)))
        return feeds

    def _exported_columns(self) -> Sequence[Feed]:
        if self._settings.columns is None:
            return ()
        keys = self._settings.model_dump(exclude={"path"})
        return FilesConnector(FilesSettings.model_validate(keys)).feeds()

    def check(self) -> Iterator[Check]:
        try:
            project, catalog, results, freshness = self._load()
        except InputError as error:
            yield Check("dbt artifacts", False, str(error))
            return
        nodes, exposures = len(project.built), len(project.manifest.exposures)
        yield Check(_MANIFEST, True, f"{nodes} models, seeds and snapshots; {exposures} exposures")
        no_catalog = "absent: columns come from the warehouse's source, if there is one"
        yield Check("catalog.json", True, "" if catalog else no_catalog)
        yield Check("run_results.json", True, "" if results else "absent: no runs are recorded")
        yield Check("sources.json", True, "" if freshness else "absent: no source is judged stale")

    def checks(self) -> Iterator[Code]:
        return checks(self._project or self._load()[0], self._find_manifest().parent.parent)

    def written(self) -> dict[str, tuple[str, str]]:
        nodes = (self._project or self._load()[0]).manifest.nodes.items()
        return {id_: (n.original_file_path or id_, n.raw_code) for id_, n in nodes}

    def close(self) -> None:
        self._project = None

    def _load(self) -> tuple[Project, Catalog | None, RunResults | None, Freshness | None]:
        path, dialect = self._find_manifest(), self._settings.dialect
        manifest = Manifest.load(path)
        written_for = _DIALECT_OF_ADAPTER.get(manifest.metadata.adapter_type or "", dialect)
        if written_for != dialect:
            raise InputError(f"{path} is for {written_for}, but `dialect` is {dialect}.")
        catalog, results = path.with_name("catalog.json"), path.with_name("run_results.json")
        freshness = path.with_name("sources.json")
        return (
            Project(manifest, DIALECTS[dialect], fold_quoted=self.info.fold_quoted),
            Catalog.load(catalog) if catalog.exists() else None,
            RunResults.load(results) if results.exists() else None,
            Freshness.load(freshness) if freshness.exists() else None,
        )

    def _find_manifest(self) -> Path:
        path = self._settings.path
        for candidate in (path, path / _MANIFEST, path / "target" / _MANIFEST):
            if candidate.is_file():
                return candidate
        raise InputError(f"There is no {_MANIFEST} at {path}. `dbt compile` writes it.")
