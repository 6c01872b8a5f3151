from collector.cli.options import HostOption, PortOption, StoreOptions


def command(common: StoreOptions, host: HostOption = None, port: PortOption = None) -> None:
    """Serve the API and the viewer, without collecting."""
    from collector.api.app import create_app
    from collector.api.server import listen, serve_until_stopped
    from collector.daemon.metrics import Metrics
    from collector.store.store import Store

    settings = common.settings().listening_at(host, port)
    with Store(settings.store) as opened:
        app = create_app(opened, routers=[Metrics(opened).router], settings=settings)
        serve_until_stopped(*listen(app, settings.server.host, settings.server.port))
