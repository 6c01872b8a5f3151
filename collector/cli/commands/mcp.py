from importlib.util import find_spec

from collector.cli.options import ConfigOption, StoreOption
from collector.model.errors import UsageError


def command(store: StoreOption = None, config: ConfigOption = None) -> None:
    """Answer a coding assistant over MCP, on standard input and output. It only reads."""
    if find_spec("mcp") is None:
        raise UsageError('this needs the MCP SDK: pip install "lineage-collector[mcp]"')
    from collector.cli.mcp.server import create_server
    from collector.settings.load import load_settings

    create_server(load_settings(config, store)).run("stdio")
