import sys
from pathlib import Path
from typing import Annotated

import typer

from collector.cli.options import Format, FormatOption
from collector.cli.starter import grants_of, settings_of, source_types
from collector.cli.terminal import print_json, printable
from collector.model.errors import UsageError


def command(
    type_: Annotated[
        str,
        typer.Argument(
            metavar="TYPE", help="Such as snowflake, dbt or files.", autocompletion=source_types
        ),
    ],
    only_grants: Annotated[
        bool, typer.Option("--grants", help="Only print the grants, and write nothing.")
    ] = False,
    config: Annotated[
        Path, typer.Option(metavar="FILE", envvar="LINEAGE_CONFIG", help="The file to write.")
    ] = Path("lineage.yaml"),
    store: Annotated[str | None, typer.Option(metavar="URL", help="The store to name.")] = None,
    output: FormatOption = Format.TEXT,
) -> None:
    """Write a commented lineage.yaml for a type of source, and print its grants."""
    type_ = type_.lower()
    if type_ not in source_types():
        raise UsageError(f"{type_} is no type of source; give one of {', '.join(source_types())}")
    grants = grants_of(type_)
    if not only_grants:
        _write_new(config, settings_of(type_, store), type_)
    if output is Format.JSON:
        print_json({"path": None if only_grants else str(config), "grants": grants})
        return
    print(grants or "", end="", flush=True)
    said = [] if grants else [f"A {type_} source has no grants to run."]
    if not only_grants:
        option = "" if config == Path("lineage.yaml") else f" --config {config}"
        steps = "Run the printed grants, fill it in" if grants else "Fill it in as its comments say"
        said = [f"Wrote {config}. {steps}, then run:"]
        said += [f"  lineage {name}{option}" for name in ("check", "sync")]
    for line in said:
        print(printable(line), file=sys.stderr)


def _write_new(path: Path, text: str, type_: str) -> None:
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except FileExistsError:
        raise UsageError(
            f"{path} exists, and is left as it is. Write another file with `lineage init {type_} "
            "--config FILE` and copy its source over, or print only the grants with --grants"
        ) from None
    except OSError as error:
        raise UsageError(f"cannot write {path}: {error.strerror}") from None
