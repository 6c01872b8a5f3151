"""What `dbt build` needs besides its models' SQL, written as queries for `lineage diff`."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from collector.model.plugin import AssetName, Code, InputError, Job
from connectors.dbt.artifacts import Node
from connectors.dbt.project import Project
from connectors.files.decoding import TextFile
from connectors.warehouse import quoted

_PLAIN_NAME = re.compile(r"[A-Za-z_]\w*")


def checks(project: Project, folder: Path) -> Iterator[Code]:
    """`folder` is where the project would be, going by its manifest."""
    for node_id, node in project.manifest.nodes.items():
        owner, table = project.owner(node), project.tables.get(node_id)
        if node.resource_type == "test" and (query := _test(project, node)):
            yield Code(node_id, query, Job(node_id, "test", owner=owner))
        elif table and node.resource_type == "seed":
            query = _seed(project, node, table, folder)
            yield Code(node_id, query, Job(node_id, "seed", owner=owner), target=table)
        elif table and (query := _configured(project, node, table)):
            yield Code(node_id, query, Job(table.name, "configuration", owner=owner))


def _test(project: Project, node: Node) -> str | None:
    """`dbt run` compiles no tests, but the manifest still names the column of each."""
    table = project.tables.get(node.attached_node or "")
    if node.compiled_code or not table:
        return node.compiled_code
    return f"select {node.column_name or 1} from {table.name}"


def _configured(project: Project, node: Node, table: AssetName) -> str | None:
    """The keys of a snapshot or incremental model, and the columns of an enforced contract."""
    config, queries = node.config, []
    if config.materialized in ("snapshot", "incremental"):
        compared = config.check_cols if isinstance(config.check_cols, list) else []
        keys = config.unique_key if isinstance(config.unique_key, list) else [config.unique_key]
        if named := [str(name) for name in (*keys, config.updated_at, *compared) if name]:
            queries.append(f"select {', '.join(named)} from {table.name}")
    if config.contract.enforced and node.columns:
        # A contract allows no further column either, and a UNION needs as many on both sides.
        listed = ", ".join(_quoted(project, name) for name in node.columns if "." not in name)
        queries.append(f"select {listed} from {table.name} union all select * from {table.name}")
    return ";\n".join(queries)


def _seed(project: Project, node: Node, table: AssetName, folder: Path) -> str:
    """Its columns are those of its header, and other contents are other rows."""
    checksum = node.checksum.checksum
    columns = "*"
    for root in (folder, Path(node.root_path or folder)):
        with suppress(InputError, csv.Error, TypeError):
            text = TextFile(root / node.original_file_path).read()
            if _is_the_seed(text, node, is_beside_manifest=root == folder):
                header = next(csv.reader(io.StringIO(text), delimiter=node.config.delimiter), [])
                columns = ", ".join(_quoted(project, name.strip()) for name in header) or "*"
                break
    return (
        f"select {columns} from {table.name} where '{sha256(checksum.encode()).hexdigest()}' = ''"
    )


def _is_the_seed(text: str, node: Node, *, is_beside_manifest: bool) -> bool:
    """A saved manifest may be older than the file. dbt keeps no checksum of a large seed."""
    if node.checksum.name != "sha256":
        return is_beside_manifest
    forms = (text.strip(), text, text.replace("\r\n", "\n").strip())
    return any(sha256(form.encode()).hexdigest() == node.checksum.checksum for form in forms)


def _quoted(project: Project, name: str) -> str:
    stored = project.rules.column(name, quoted=not _PLAIN_NAME.fullmatch(name))
    return quoted(stored, quote=project.rules.quote)
