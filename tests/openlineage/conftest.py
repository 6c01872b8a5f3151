import pytest

from collector.exchange.openlineage.queries import Parser
from collector.exchange.openlineage.receiving import Receiver
from collector.settings.schema import Parsing, Settings
from tests.api.calling import NOW, Api
from tests.api.fixtures import command, one_store, store  # noqa: F401
from tests.openlineage.making import Catcher


@pytest.fixture
def api(one_store):  # noqa: F811
    return Api(one_store)


@pytest.fixture(scope="session")
def parser():
    shared = Parser(Parsing(workers=1))
    yield shared
    shared.close()


@pytest.fixture
def send(parser):
    """Takes events one at a time, each with a new receiver, as replicas would."""

    def take(into, *events, settings=None, access=None, now=NOW):
        for event in events:
            receiver = Receiver(into, settings or Settings(), clock=lambda: now, parser=parser)
            assert receiver.receive([event], access).refused == {}

    return take


@pytest.fixture
def catcher():
    with Catcher() as server:
        yield server
