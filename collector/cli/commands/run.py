from collector.cli.options import ConfigOption, HostOption, PortOption, StoreOption


def command(
    host: HostOption = None,
    port: PortOption = None,
    store: StoreOption = None,
    config: ConfigOption = None,
) -> None:
    """Run the daemon: sync each source on its schedule, and serve the API and the viewer."""
    from collector.daemon.service import run_daemon
    from collector.settings.load import load_settings

    run_daemon(load_settings(config, store).listening_at(host, port))
