"""Tells a data folder's own server from whatever else listens on this machine, such as a tunnel.

A server locks a file in its data folder for each address that it listens on. The lock ends with the process,
however that ends, so a port that was once ours is not trusted later.
"""

import socket
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

_FOLDER = "serving"
_ANY = {"0.0.0.0": "127.0.0.1", "::": "::1"}


@contextmanager
def announced(data_dir: Path, host: str, port: int) -> Iterator[None]:
    with ExitStack() as locks:
        # A server that cannot write there still serves. The command line then needs to be given its key.
        with suppress(OSError):
            data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
            for address in _addresses(host, port):
                locks.enter_context(FileLock(_lock_file(data_dir, address, port), timeout=5))
        yield


def own_address(data_dir: Path, host: str, port: int) -> str | None:
    """The host's address that the folder's server has. `localhost` has two; a tunnel may hold one."""
    with suppress(OSError):
        for address in _addresses(host, port):
            if (file := _lock_file(data_dir, address, port)).exists():
                # One look at a time, or two would take each other's lock for a server's.
                with FileLock(file.with_name("look.lock")):
                    try:
                        FileLock(file, timeout=0).acquire().lock.release()
                    except Timeout:
                        return address
    return None


def _addresses(host: str, port: int) -> list[str]:
    found = (str(place[0]) for *_, place in socket.getaddrinfo(host, port, type=socket.SOCK_STREAM))
    return list(dict.fromkeys(_ANY.get(address, address) for address in found))


def _lock_file(data_dir: Path, address: str, port: int) -> Path:
    return data_dir / _FOLDER / f"{address.replace(':', '_')}-{port}.lock"
