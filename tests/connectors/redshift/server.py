"""A front for PostgreSQL that lets AWS's driver in, notes its statements and can break."""

import socket
import socketserver
import struct
import threading
from contextlib import contextmanager, suppress

# PostgreSQL refuses the other parameters that the driver sends at the start.
KNOWN_PARAMETERS = (b"user", b"database", b"application_name")


def message(kind, body):
    return kind + struct.pack("!i", len(body) + 4) + body


def error(code, text):
    return message(b"E", f"SFATAL\0C{code}\0M{text}\0\0".encode())


def read_body(stream):
    return stream.read(struct.unpack("!i", stream.read(4))[0] - 4)


def messages(stream):
    while kind := stream.read(1):
        yield kind, read_body(stream)


class Front(socketserver.BaseRequestHandler):
    """`server.cluster` says whom to let in, and what becomes of each statement."""

    def handle(self):
        self.cluster, self.cuts = self.server.cluster, False
        self.request.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        with suppress(OSError, struct.error), self.request.makefile("rb") as incoming:
            start = read_body(incoming)
            if len(start) == 4:
                self.request.sendall(b"N")
                return
            self.request.sendall(message(b"R", struct.pack("!i", 3)))
            _, password = next(messages(incoming))
            if not self.cluster.admits(password[:-1].decode()):
                self.request.sendall(error("28000", "password authentication failed"))
                return
            with socket.create_connection(("127.0.0.1", self.cluster.postgres.port)) as behind:
                behind.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                behind.sendall(message(b"", start[:4] + self.parameters(start[4:])))
                threading.Thread(target=self.answer, args=[behind], daemon=True).start()
                self.ask(incoming, behind)
                behind.shutdown(socket.SHUT_RDWR)

    def parameters(self, sent):
        words = sent.split(b"\0")
        given = dict(zip(words[::2], words[1::2], strict=False))
        return b"".join(key + b"\0" + given[key] + b"\0" for key in KNOWN_PARAMETERS) + b"\0"

    def ask(self, incoming, behind):
        for kind, body in messages(incoming):
            if kind == b"P":
                name, sql, rest = body.split(b"\0", 2)
                match self.cluster.receive(sql.decode()):
                    case "cut":
                        self.cuts = True
                    case "stall":
                        body = b"\0".join((name, b"SELECT pg_sleep(60)::text", rest))
                    case (code, text):
                        self.request.sendall(error(code, text))
                        return
            behind.sendall(message(kind, body))

    def answer(self, behind):
        rows = 0
        with suppress(OSError, struct.error), behind.makefile("rb") as outgoing:
            for kind, body in messages(outgoing):
                if kind == b"S" and body.startswith(b"server_version\0"):
                    body = b"server_version\x008.0.2\0"
                rows += self.cuts and kind == b"D"
                if rows > 100:
                    self.request.sendall(message(kind, body)[:20])
                    self.request.shutdown(socket.SHUT_RDWR)
                    return
                self.request.sendall(message(kind, body))


@contextmanager
def fronting(cluster):
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Front) as server:
        server.cluster, server.daemon_threads = cluster, True
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server.server_address[1]
        server.shutdown()
