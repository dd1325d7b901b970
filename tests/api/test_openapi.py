import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.processes import ADMIN_KEY
from tests.support.project import finish, ok


def examples(document):
    """Each example body as a request, in the document's order. The nth goes with each parameter's nth."""
    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            for media_type, content in operation.get("requestBody", {}).get("content", {}).items():
                name = re.search(r"schemas/([\w-]+)", str(content))
                schema = document["components"]["schemas"][name[1]] if name else content["schema"]
                bodies = [content["example"]] if "example" in content else schema["examples"]
                in_path = [p for p in operation.get("parameters", []) if p["in"] == "path"]
                for n, body in enumerate(bodies):
                    values = {p["name"]: p["schema"]["examples"][: n + 1][-1] for p in in_path}
                    url = path.format(**values)
                    yield method, url, media_type, body if isinstance(body, str) else json.dumps(body)


def test_the_examples_in_the_document_work_on_a_new_server(deploy):
    http = deploy().serve().http
    requests = list(examples(ok(http.get("/openapi.json"))))
    assert len(requests) >= 20
    for method, url, media_type, body in requests:
        reply = http.request(method, url, content=body, headers={"Content-Type": media_type})
        assert reply.is_success, (method, url, reply.text)
        if reply.status_code == 202:
            assert finish(http, reply.json())["status"] == "succeeded"


@pytest.mark.slow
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
