import re
import subprocess
import sys
from pathlib import Path

from tests.support.processes import ADMIN_KEY
from tests.support.project import Project, finish, ok


def test_the_examples_in_the_document_work(servers):
    server = servers("sqlite")
    project = Project(server.http)
    document = ok(server.http.get("/openapi.json"))
    tried = 0
    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            for media_type, content in operation.get("requestBody", {}).get("content", {}).items():
                values = {
                    p["name"]: p["schema"].get("examples", [None])[0] for p in operation.get("parameters", [])
                }
                url = path.format(**{**values, "project": project.name})
                if "example" in content:
                    options = {"content": content["example"], "headers": {"Content-Type": media_type}}
                else:
                    name = re.search(r"schemas/([\w-]+)", str(content))
                    schema = document["components"]["schemas"][name[1]] if name else content["schema"]
                    options = {"json": schema["examples"][0]}
                reply = server.http.request(method, url, **options)
                assert reply.is_success, (method, path, reply.text)
                if reply.status_code == 202:
                    assert finish(server.http, reply.json())["status"] == "succeeded"
                tried += 1
    assert tried >= 20


def test_schemathesis_finds_no_server_error(deploy, postgres, tmp_path):
    """On PostgreSQL, which is the stricter. No trainer runs, so no made-up encoder is ever downloaded."""
    deployment = deploy(database_url=postgres.new_database())
    deployment.start("worker", "--queue", "compile")
    server = deployment.serve("--api-only")
    (tmp_path / "schemathesis.toml").write_text('[parameters]\n"path.project" = "default"\n')
    command = [
        *(Path(sys.executable).with_name("schemathesis"), "run", f"{server.url}/openapi.json"),
        *("--header", f"Authorization: Bearer {ADMIN_KEY}", "--checks", "not_a_server_error"),
        *("--seed", "1", "--max-examples", "12", "--phases", "examples,fuzzing"),
        *("--request-timeout", "60", "--suppress-health-check", "all", "--generation-database", "none"),
    ]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=400)
    assert run.returncode == 0, run.stdout[-6000:] + run.stderr[-2000:]
    assert '"status":500' not in server.output
    assert "job crashed" not in deployment.folder.joinpath("0-worker.log").read_text()
