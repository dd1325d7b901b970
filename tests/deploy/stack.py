"""Runs the compose file's services as processes: their own commands, settings and health checks, in order.

Each "container" gets a loopback address and a folder of its own. Only addresses and paths are rewritten. The
programs are the tests' own: `test_images.py` has the images.
"""

import re
import subprocess
import time
from graphlib import TopologicalSorter
from pathlib import Path

import psycopg
from psycopg import sql

from tests.deploy.dns import serve_names
from tests.deploy.images import instructions
from tests.deploy.tools import OWN_INSTALL, PATH, ROOT, need, run
from tests.support.processes import Process, client, free_port, wait_until


class Stack:
    def __init__(self, folder, services, postgres):
        need("haproxy", "wget", "pg_isready", "pg_dump")
        self._folder, self._services, self._postgres = folder, services, postgres
        self.port = free_port()
        self.containers = []
        self._names = serve_names(lambda name: [container.address for container in self.running(name)])
        self._local = _set_up_database(postgres, services["database"]["environment"])

    @property
    def http(self):
        [proxy] = self.running("proxy")
        return proxy.http

    def running(self, name):
        return [c for c in self.containers if c.name == name and c.popen.poll() is None]

    def databases(self):
        listing = ["psql", "-U", "rulefuse", "-Atc", "SELECT datname FROM pg_database"]
        return run(listing, env=self._local).split()

    def up(self, **scale):
        wait_until(lambda: _passes(self._services["database"]["healthcheck"]["test"], self._local))
        order = TopologicalSorter({name: s.get("depends_on", ()) for name, s in self._services.items()})
        order.prepare()
        while order.is_active():
            names = order.get_ready()
            started = [
                self.start(name, self._services[name])
                for name in names
                if name != "database"
                for _ in range(
                    scale.get(name, self._services[name].get("scale", 1)) - len(self.running(name))
                )
            ]
            for container in started:
                container.wait()
            order.done(*names)

    def start(self, name, service):
        number = len(self.containers) + 2
        root, address = self._folder / f"{name}-{number}", f"127.0.0.{number}"
        root.mkdir()
        here = {
            "0.0.0.0": address,
            "127.0.0.1": address,
            "8000": str(self.port),
            "@database/": f"@127.0.0.1:{self._postgres.port}/",
            "127.0.0.11:53": f"127.0.0.1:{self._names.server_address[1]}",
            "/tmp/heartbeat": str(root / "heartbeat"),
        }

        def localise(text):
            longest_first = sorted(map(re.escape, here), key=len, reverse=True)
            return re.sub(rf"(?:{'|'.join(longest_first)})(?!\d)", lambda found: here[found[0]], text)

        environment = OWN_INSTALL | {"HOME": str(root), "RULEFUSE_DATA_DIR": str(root / "data")}
        if (target := service["build"]["target"]) == "proxy":
            _, source, place = dict(instructions(target))["COPY"].split()
            here[place] = str(root / "haproxy.cfg")
            Path(here[place]).write_text(localise((ROOT / source).read_text()))
        for variable, value in service.get("environment", {}).items():
            if value is not None:
                environment[variable] = localise(value) if variable.endswith("_URL") else value
        command = [localise(word) for word in service["command"]]
        check = [localise(word) for word in service.get("healthcheck", {}).get("test", ())]
        self.containers.append(Container(name, address, self.port, root, command, check, environment))
        return self.containers[-1]

    def stop(self, *names):
        stopping = [container for name in names for container in self.running(name)]
        for container in stopping:
            container.popen.terminate()
        for container in stopping:
            container.stop()

    def follow(self, commands):
        """Follows `docker compose` commands, one a line, up to the first that fails. True if none does."""
        for line in commands.splitlines():
            line = line.removesuffix("&&").strip()
            if line.startswith("docker compose stop "):
                self.stop(*line.split()[3:])
            elif line.startswith("docker compose up "):
                # `--wait` fails at once on a container that is running and unhealthy.
                if not all(c.healthy() for name in self._services for c in self.running(name)):
                    return False
                self.up()
            elif found := re.fullmatch(r"docker compose run --rm -T --env (\S+)=(\S+) (\w+) (.*)", line):
                variable, value, name, command = found.groups()
                service = self._services[name]
                own = {"command": command.split(), "environment": service["environment"] | {variable: value}}
                if self.start(name, service | own).popen.wait(120):
                    return False
            else:
                line = line.replace("docker compose exec -T database ", "")
                assert "docker" not in line
                if not _passes(["CMD-SHELL", line], self._local | {"HOME": str(self._folder)}):
                    return False
        return True

    def close(self):
        self.stop(*self._services)
        self._names.shutdown()
        self._names.server_close()


class Container(Process):
    def __init__(self, name, address, port, root, command, check, environment):
        super().__init__(command, environment, root / "log")
        self.name, self.address, self.root = name, address, root
        self.http = client(f"http://{address}:{port}")
        self._check, self._environment = check, environment

    def healthy(self):
        return _passes(self._check, self._environment)

    def wait(self):
        """Until it is healthy or, if it has no health check, has ended well."""
        if not self._check:
            assert self.popen.wait(120) == 0, self.output
            return
        # Each check starts a process, so they are spaced out.
        wait_until(lambda: self.popen.poll() is not None or self.healthy() or time.sleep(0.4), 120)
        assert self.popen.poll() is None, self.output


def _passes(check, environment):
    kind, *words = check
    command = ["sh", "-c", *words] if kind == "CMD-SHELL" else words
    return subprocess.run(command, env=environment, input=b"", capture_output=True).returncode == 0


def _set_up_database(postgres, settings):
    """As in the postgres image: a password over TCP, none on the socket. Returns a client's settings."""
    with psycopg.connect(postgres.new_database(), autocommit=True) as connection:
        connection.execute(sql.SQL("CREATE DATABASE {}").format(sql.Identifier(settings["POSTGRES_DB"])))
        connection.execute(
            sql.SQL("ALTER ROLE {} PASSWORD {}").format(
                sql.Identifier(settings["POSTGRES_USER"]), settings["POSTGRES_PASSWORD"]
            )
        )
        [access] = connection.execute("SHOW hba_file").fetchone()
        [sockets] = connection.execute("SHOW unix_socket_directories").fetchone()
        Path(access).write_text("local all all trust\nhost all all all scram-sha-256\n")
        connection.execute("SELECT pg_reload_conf()")
    return {"PATH": PATH, "PGHOST": sockets, "PGPORT": str(postgres.port)}
