from contextlib import closing

import pytest

from tests.support.postgres import Postgres
from tests.support.processes import Deployment
from tests.support.project import Project


@pytest.fixture(scope="session")
def postgres():
    with closing(Postgres()) as server:
        yield server


@pytest.fixture(scope="session")
def encoder_folder(tmp_path_factory):
    from tests.support.encoder import tiny_encoder

    return tiny_encoder(tmp_path_factory.mktemp("encoder"))


@pytest.fixture(scope="session")
def servers(request, tmp_path_factory, encoder_folder):
    """Gives the shared server, with its worker, on "sqlite" or "postgresql". Each starts when first asked for."""
    started = {}

    def on(database):
        if database not in started:
            url = request.getfixturevalue("postgres").new_database() if database == "postgresql" else None
            deployment = Deployment(
                tmp_path_factory.mktemp(database), database_url=url, encoder=encoder_folder
            )
            request.addfinalizer(deployment.close)
            started[database] = deployment.serve()
            started[database].deployment = deployment
        return started[database]

    return on


@pytest.fixture(scope="module", params=["sqlite", "postgresql"])
def server(request, servers):
    """Override it with `servers("sqlite")` where the database makes no difference."""
    return servers(request.param)


@pytest.fixture
def project(server):
    return Project(server.http)


@pytest.fixture
def deploy(tmp_path_factory, request, encoder_folder):
    """Makes deployments of the test's own, to stop and break."""

    def make(**settings):
        deployment = Deployment(
            tmp_path_factory.mktemp("deployment"), **{"encoder": encoder_folder, **settings}
        )
        request.addfinalizer(deployment.close)
        return deployment

    return make


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request, tmp_path):
    """An empty database."""
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path / 'test.db'}"
    return request.getfixturevalue("postgres").new_database()
