from contextlib import closing

import pytest

from tests.support.postgres import Postgres
from tests.support.processes import Deployment
from tests.support.project import BANK, Project


def pytest_itemcollected(item):
    on_postgresql = "postgresql" in item.name
    if on_postgresql or item.path.parent.name in ("console", "deploy", "faults", "jobs"):
        item.add_marker("slow")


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
    """Gives the shared server and worker on "sqlite" or "postgresql", started when first asked for."""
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


@pytest.fixture(scope="session")
def bank_archive(servers):
    """A trained bank bot, exported. Restoring it is much quicker than training again."""
    project = Project(servers("sqlite").http, threshold=0)
    project.teach(BANK)
    result = project.train()
    assert (result["model"], result["activated"]) == (1, True)
    assert project.classify("i lost my card")["model"] == 1
    return project.get("/export", params={"format": "zip"}).content


@pytest.fixture
def bank(project, bank_archive):
    return project.restore(bank_archive)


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
