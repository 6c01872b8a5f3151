from typing import TYPE_CHECKING, Annotated

import typer

from collector.cli.asking import NamespaceOption
from collector.cli.options import Common
from collector.cli.terminal import print_json, say
from collector.model.steps import Transformation

if TYPE_CHECKING:
    from collector.graph.replies.lineage import Edge

command = typer.Typer(help="Create, annotate, delete and restore edges.", no_args_is_help=True)

EdgeId = Annotated[
    int, typer.Argument(metavar="ID", min=0, max=2**53, help="As `why` and `export` show it.")
]


def _print(edge: "Edge", done: str, common: Common) -> None:
    from collector.cli.lineage_text import edge_label

    if common.wants_json:
        print_json(edge)
    else:
        say(f"{done} edge {edge['id']}: {edge_label(edge)}")
        if warning := edge.get("warning"):
            say(str(warning))


@command.command()
def add(
    common: Common,
    source: Annotated[str, typer.Argument(metavar="SOURCE", help="A table or table.column.")],
    target: Annotated[str, typer.Argument(metavar="TARGET", help="What it feeds.")],
    note: Annotated[str | None, typer.Option(metavar="TEXT", help="Why the edge exists.")] = None,
    source_column: Annotated[str | None, typer.Option(metavar="NAME")] = None,
    target_column: Annotated[str | None, typer.Option(metavar="NAME")] = None,
    namespace: Annotated[
        str | None, typer.Option(metavar="NS", help="Of both ends. Lets them be new tables.")
    ] = None,
    source_namespace: NamespaceOption = None,
    target_namespace: NamespaceOption = None,
    transformation: Annotated[
        Transformation, typer.Option(help="Of a column edge.")
    ] = Transformation.UNKNOWN,
    managed: Annotated[
        bool, typer.Option("--managed", help="Declared by the application that writes TARGET.")
    ] = False,
    job: Annotated[str | None, typer.Option(metavar="NAME", help="That application.")] = None,
) -> None:
    """Declare an edge between two tables, or two columns."""
    from collector.graph.editing.edits import Declaration, create_edge
    from collector.graph.names import Named
    from collector.model.records import Origin

    start = Named(source, source_column, source_namespace or namespace)
    end = Named(target, target_column, target_namespace or namespace)
    said = Declaration(Origin.MANAGED if managed else Origin.MANUAL, note, transformation, job=job)
    with common.transaction(changing=True) as tx:
        edge, is_new = create_edge(tx, start, end, said)
    _print(edge, "Added" if is_new else "Kept", common)


@command.command()
def note(
    common: Common,
    edge_id: EdgeId,
    text: Annotated[str, typer.Argument(metavar="TEXT", help="An empty text removes the note.")],
) -> None:
    """Set an edge's note."""
    from collector.graph.editing.edits import annotate_edge

    with common.transaction(changing=True) as tx:
        edge = annotate_edge(tx, edge_id, text)
    _print(edge, "Annotated", common)


@command.command()
def delete(common: Common, edge_id: EdgeId) -> None:
    """Delete an edge, and a table edge's column edges. A collected one returns if seen again."""
    from collector.graph.editing.changes import existing_edge
    from collector.graph.editing.deletions import delete_edge
    from collector.graph.questions.edges import as_reply
    from collector.graph.words import counted

    with common.transaction(changing=True) as tx:
        edge = as_reply(existing_edge(tx, edge_id))
        inner = delete_edge(tx, edge_id)
    _print(edge, f"Deleted {counted(inner, 'column edge')} and" if inner else "Deleted", common)
    if not common.wants_json:
        say(f"`lineage edge restore {edge_id}` undoes this.")


@command.command()
def restore(
    common: Common,
    edge_id: Annotated[
        int, typer.Argument(metavar="ID", min=0, max=2**53, help="As `edge log` shows it.")
    ],
) -> None:
    """Undo an edge's deletion, with the column edges that went with it."""
    from collector.graph.editing.deletions import restore_edge

    with common.transaction(changing=True) as tx:
        edge = restore_edge(tx, edge_id)
    _print(edge, "Restored", common)


@command.command()
def evidence(
    common: Common,
    edge_id: EdgeId,
    limit: Annotated[int, typer.Option(min=1, max=1000, help="The most pieces to show.")] = 100,
    cursor: Annotated[
        int, typer.Option(min=0, max=10**9, help="Where to go on, as the page before says.")
    ] = 0,
) -> None:
    """Show an edge's evidence, latest first, a page at a time."""
    from collector.cli.lineage_text import print_evidence
    from collector.graph.permissions.transaction import Paging
    from collector.graph.questions.edges import list_evidence

    with common.transaction() as tx:
        page = list_evidence(tx, edge_id, Paging(cursor, limit))
    if common.wants_json:
        print_json(page)
        return
    for item in page["items"]:
        print_evidence(item)
    if page["next"]:
        say()
        say(f"There is more: lineage edge evidence {edge_id} --cursor {page['next']}")
    elif not page["items"]:
        say(f"Edge {edge_id} has no evidence beyond the first {cursor}.")


@command.command()
def log(
    common: Common,
    limit: Annotated[int, typer.Option(min=1, max=100_000, help="How many changes.")] = 50,
) -> None:
    """Show who changed what and when, newest first."""
    from collector.cli.change_log import print_changes

    print_changes(common, limit)
