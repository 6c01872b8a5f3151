"""The manual covers what the product offers, and its examples load."""

import pkgutil
import re
from importlib.metadata import entry_points
from pathlib import Path

import pytest

from collector.cli import commands
from collector.model.connector import ENTRY_POINT_GROUP
from collector.model.problems import ProblemCode
from collector.settings.load import connector_settings, load_settings
from collector.settings.schema import Settings, SourceSettings

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
MANUAL = "\n".join(page.read_text() for page in PAGES)


def setting_names():
    yield from SourceSettings.model_fields
    for name, field in Settings.model_fields.items():
        if not field.exclude:
            yield from getattr(field.annotation, "model_fields", [name])


def test_every_command_is_documented():
    names = [module.name.replace("_", "-") for module in pkgutil.iter_modules(commands.__path__)]

    assert [name for name in names if f"lineage {name}" not in MANUAL] == []


def test_every_setting_and_problem_code_is_documented():
    names = [*setting_names(), *ProblemCode]

    assert [name for name in names if not re.search(rf"[`.]{name}[`.]", MANUAL)] == []


def prose(page):
    return re.sub(r"(?ms)^```.*?^```", "", page.read_text())


def links(page):
    """Each link within the project, as a file and an anchor, which may be empty."""
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
        yield (page.parent / path).resolve() if path else page, anchor


def anchors(page):
    """As GitHub makes them: "## 2. Fill in `a.yaml`" gives 2-fill-in-ayaml."""
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links_and_their_anchors_lead_somewhere():
    broken = [
        f"{page.name}: {file.name}#{anchor}"
        for page in PAGES
        for file, anchor in links(page)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ]

    assert broken == []


def test_the_index_lists_every_page():
    index = ROOT / "docs/README.md"

    assert set(PAGES) - {file for file, _ in links(index)} == {ROOT / "README.md", index}


@pytest.mark.parametrize("example", sorted((ROOT / "config").glob("*.yaml")), ids=lambda p: p.name)
def test_example_settings_load_and_their_connectors_take_them(example, monkeypatch):
    for variable in re.findall(r"(?:\$\{|env: )(\w+)", example.read_text()):
        monkeypatch.setenv(variable, "example")
    settings = load_settings(example)

    assert settings.model_fields_set > {"base_dir"}
    for name, source in settings.sources.items():
        plugin = entry_points(group=ENTRY_POINT_GROUP)[source.type].load()
        checked = connector_settings(
            plugin.Settings, name, source.connector_keys, settings.base_dir
        )

        assert checked.model_fields_set >= set(source.connector_keys)
