from importlib.util import find_spec

from collector.cli.options import StoreOptions
from collector.model.errors import UsageError


def command(common: StoreOptions) -> None:
    """Answer a coding assistant over MCP, on standard input and output. It only reads."""
    if find_spec("mcp") is None:
        raise UsageError('this needs the MCP SDK: pip install "lineage-collector[mcp]"')
    from collector.cli.mcp.server import create_server

    create_server(common.settings()).run("stdio")
