"""Stands in for Docker's DNS server, which answers a service's name with the address of each replica."""

import socket
import struct
from socketserver import BaseRequestHandler, UDPServer
from threading import Thread

_HEADER, _A, _RESPONSE = 12, b"\0\1", 0x8180


def serve_names(addresses_of):
    class Answer(BaseRequestHandler):
        def handle(self):
            query, connection = self.request
            end = query.index(0, _HEADER)
            name, kind = query[_HEADER + 1 : end].decode(), query[end + 1 : end + 3]
            records = [
                struct.pack("!HHHIH", 0xC000 | _HEADER, 1, 1, 600, 4) + socket.inet_aton(address)
                for address in (addresses_of(name) if kind == _A else ())
            ]
            header = query[:2] + struct.pack("!5H", _RESPONSE, 1, len(records), 0, 0)
            connection.sendto(header + query[_HEADER : end + 5] + b"".join(records), self.client_address)

    server = UDPServer(("127.0.0.1", 0), Answer)
    Thread(target=server.serve_forever, daemon=True).start()
    return server
