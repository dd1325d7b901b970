"""The documented backup and restore, on SQLite."""

from tests.deploy.tools import BANK_ZIP, OWN_INSTALL, documented, need, run
from tests.support.processes import client
from tests.support.project import Project, ok


def start(deployment, *arguments):
    server = deployment.serve(*arguments)
    server.http = client(server.url, (deployment.settings["data_dir"] / "admin.key").read_text())
    return server


def test_a_running_servers_backup_restores_rules_model_and_keys_but_no_revoked_one(deploy, tmp_path):
    need("sqlite3")
    first, second = deploy(admin_key=None), deploy(admin_key=None)
    places = {
        "DATA": first.settings["data_dir"],
        "BACKUP": tmp_path / "a backup",
        "RESTORED": second.settings["data_dir"],
    }
    shell = {"shell": True, "env": OWN_INSTALL | places}

    def answers(http):
        return [Project(http, "bank").classify(text) for text in ("opening hours", "someone stole my card")]

    server = start(first)
    project = Project(server.http, "bank").restore(BANK_ZIP.read_bytes())
    ok(project.upload("[hours]\nopening hours\n"))
    kept, leaked = (ok(server.http.post("/keys", json={"role": "author"})) for _ in range(2))
    before = answers(server.http)
    run(documented("Back up SQLite"), **shell)
    ok(project.upload("[other]\nopening hours\n"))
    ok(server.http.delete(f"/keys/{leaked['id']}"))
    server.stop()
    assert places["BACKUP"].stat().st_mode & 0o077 == 0

    assert leaked["id"] in run(documented("Restore SQLite"), **shell)
    restored = start(second, "--api-only")
    assert restored.http.headers["authorization"] == server.http.headers["authorization"]
    assert answers(client(restored.url, kept["key"])) == before
    assert before[0]["model"] == 1
    assert client(restored.url, leaked["key"]).get("/projects").status_code == 401

    for replaced in (f"sqlite:///{tmp_path}/lost.db", second.database_url):
        refused = second.start("keys", "reconcile", "--replaced", replaced)
        assert (refused.popen.wait(120) != 0, "Traceback" in refused.output) == (True, False)
    assert len(ok(restored.http.get("/keys"))["keys"]) == 1
    assert second.start("keys", "reconcile", "--revoke-all").popen.wait(120) == 0
    assert ok(restored.http.get("/keys"))["keys"] == []
