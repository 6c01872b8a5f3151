from collector.cli.options import ConfigOption, HostOption, PortOption, StoreOption


def command(
    host: HostOption = None,
    port: PortOption = None,
    store: StoreOption = None,
    config: ConfigOption = None,
) -> None:
    """Serve the API and the viewer, without collecting."""
    from collector.api.app import create_app
    from collector.api.server import listen, serve_until_stopped
    from collector.daemon.metrics import Metrics
    from collector.settings.load import load_settings
    from collector.store.store import Store

    settings = load_settings(config, store).listening_at(host, port)
    with Store(settings.store) as opened:
        app = create_app(opened, routers=[Metrics(opened).router], settings=settings)
        serve_until_stopped(*listen(app, settings.server.host, settings.server.port))
