from collector.cli.options import HostOption, PortOption, StoreOptions


def command(common: StoreOptions, host: HostOption = None, port: PortOption = None) -> None:
    """Run the daemon: sync each source on its schedule, and serve the API and the viewer."""
    from collector.daemon.service import run_daemon

    run_daemon(common.settings().listening_at(host, port))
