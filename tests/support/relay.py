"""A TCP relay to put in front of a test's own server: it records what passes, and can fail like a network."""

import socket
import threading
from contextlib import suppress


class Relay:
    def __init__(self, host, port):
        self.sent = bytearray()
        self._target = (host, port)
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        self._sockets = []
        self._refusing = False
        self._flowing = threading.Event()
        self._flowing.set()
        threading.Thread(target=self._accept, daemon=True).start()

    def hang(self):
        self._flowing.clear()

    def drop(self):
        self._refusing = True
        while self._sockets:
            self._close(self._sockets.pop())

    def mend(self):
        self._refusing = False
        self._flowing.set()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._close(self._listener)
        self.drop()
        self._flowing.set()

    def _accept(self):
        with suppress(OSError):
            while True:
                near, _ = self._listener.accept()
                if self._refusing:
                    near.close()
                    continue
                far = socket.create_connection(self._target)
                self._sockets += [near, far]
                for end in (near, far):
                    end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                for ends in ((near, far, self.sent), (far, near, bytearray())):
                    threading.Thread(target=self._pump, args=ends, daemon=True).start()

    def _pump(self, source, sink, record):
        with suppress(OSError):
            while chunk := source.recv(65536):
                self._flowing.wait()
                record += chunk
                sink.sendall(chunk)
        self._close(sink)

    @staticmethod
    def _close(end):
        with suppress(OSError):
            end.shutdown(socket.SHUT_RDWR)
        end.close()
