import subprocess
import sys
import threading
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from rulefuse.cli.client import Client, Code, Failure
from rulefuse.cli.own_server import announced
from tests.support.processes import ADMIN_KEY, free_port


@pytest.fixture
def key_file(offline, tmp_path):
    (tmp_path / "state").mkdir()
    (tmp_path / "state" / "admin.key").write_text(f"{ADMIN_KEY}\n")


@pytest.fixture
def web_server(offline):
    with HTTPServer(("127.0.0.1", 0), SimpleHTTPRequestHandler) as web:
        threading.Thread(target=web.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{web.server_port}"
        web.shutdown()


def test_help_loads_nothing_slow():
    slow = {"httpx", "pydantic", "numpy", "fastapi", "sqlalchemy", "regex"}
    script = f"import sys, rulefuse.cli.main; print(sorted({slow} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"


@pytest.mark.parametrize("host", ["localhost", "127.0.0.1"])
def test_the_data_folders_own_server_gets_the_admin_key_and_no_proxy_does(
    offline, server, web_server, monkeypatch, host
):
    monkeypatch.setenv("RULEFUSE_DATA_DIR", str(server.deployment.settings["data_dir"]))
    monkeypatch.setenv("RULEFUSE_ADMIN_KEY", ADMIN_KEY)
    monkeypatch.setenv("http_proxy", web_server)
    monkeypatch.setenv("no_proxy", "")
    assert "keys" in offline("keys", "--url", f"http://{host}:{server.port}", "--json").json()


def test_the_key_file_is_offered_to_a_port_only_while_its_server_holds_it(
    offline, key_file, server, tmp_path
):
    with announced(tmp_path / "state", "0.0.0.0", server.port):
        assert "keys" in offline("keys", "--url", server.url, "--json").json()
    refusal = offline("keys", "--url", server.url)
    assert (refusal.code, "needs a key" in refusal.err) == (3, True)


@pytest.mark.parametrize("host", ["nlu.example", "192.0.2.1", "localhost.example", "127.0.0.1.example"])
def test_the_admin_key_is_not_chosen_for_another_machine(key_file, monkeypatch, host):
    monkeypatch.setenv("RULEFUSE_ADMIN_KEY", "from-the-environment")
    with pytest.raises(Failure, match="needs a key") as refusal:
        Client(f"http://{host}", None)
    assert refusal.value.code == Code.DENIED


def test_a_server_that_is_down_is_named_with_what_to_do(offline, key_file):
    url = f"http://127.0.0.1:{free_port()}"
    result = offline("classify", "hi", "--url", url)
    assert result.code == 4
    assert f"Cannot reach {url}" in result.err
    assert "rulefuse serve" in result.err


def test_another_kind_of_server_is_recognised(offline, web_server):
    result = offline("models", "--url", web_server, "--key", "k")
    assert result.code == 4
    assert "not as a Rulefuse server" in result.err


@pytest.mark.parametrize("key", ["wrong-secret", "wrong-secret\nX: y", "wrong-secret-é"])
def test_a_wrong_key_has_its_own_exit_code_and_is_not_repeated(cli, key):
    result = cli("classify", "hi", "--key", key)
    assert result.code == 3
    assert "wrong-secret" not in result.err


@pytest.mark.parametrize(
    ("option", "value"),
    [("--url", "127.0.0.1:{}"), ("--url", "http://127.0.0.1:{}x"), ("-p", "default/rules"), ("-p", "..")],
)
def test_a_bad_address_or_project_name_is_a_usage_error(cli, server, option, value):
    assert cli("models", option, value.format(server.port)).code == 2


def test_an_option_before_the_subcommand_is_refused_not_ignored(cli):
    result = cli("models", "-p", "other", "activate", 1)
    assert result.code == 2
    assert "Put the options after" in result.err


def test_a_key_is_made_used_listed_and_revoked(cli, project, monkeypatch):
    secret = cli("keys", "create", "--role", "author", "--name", "[bold]ci[/]").out.strip()
    [made] = [key for key in cli("keys", "list", "--json").json()["keys"] if key["project"] == project.name]
    table = cli("keys").out
    assert "[bold]ci[/]" in table
    assert secret not in table

    monkeypatch.delenv("RULEFUSE_PROJECT")
    assert f"{project.name} has no model" in cli("models", "--key", secret).out
    assert cli("keys", "create", "--key", secret).code == 3
    assert cli("keys", "revoke", made["id"]).code == 0
    assert cli("models", "--key", secret).code == 3
