"""Child processes that start at once and share their parent's memory, models included.

Small photos need them. Each takes many short steps, between which threads queue for the interpreter's lock.
"""

import gc
import os
import signal
import socket
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

Main = Callable[[socket.socket], None]

# Windows cannot fork, and the system libraries of macOS do not survive it.
CAN_FORK = sys.platform == "linux" and Path("/proc/self/fd").is_dir()


class ForkServer:
    """An idle copy of this process, which forks the children. So one can be replaced after this process has threads.

    Make it before the first thread. multiprocessing's starts from nothing, and would load the models a second time.
    """

    def __init__(self, main: Main) -> None:
        """A child runs `main` with its end of a connection."""
        self._requests, theirs = socket.socketpair()
        self._requests.setblocking(False)
        # A collection writes to every object that it visits, which would unshare their pages.
        gc.freeze()
        self._pid = _fork(partial(_fork_on_request, main), theirs)

    def start_child(self, number: int) -> socket.socket:
        """Kills the last child of that number. If none can be started, the connection is closed at the other end."""
        ours, theirs = socket.socketpair()
        with theirs, suppress(OSError):
            socket.send_fds(self._requests, [bytes([number])], [theirs.fileno()])
        return ours

    def close(self) -> None:
        """The children end too, as they do if this process is killed."""
        self._requests.close()
        with suppress(ChildProcessError):
            os.waitpid(self._pid, 0)


def _fork_on_request(main: Main, requests: socket.socket) -> None:
    children: dict[bytes, int] = {}
    try:
        while True:
            number, handles, *_ = socket.recv_fds(requests, 1, 1)
            if not number:
                return
            if number in children:
                _kill(children.pop(number))
            # The system may have no room for a process just now.
            with suppress(OSError), socket.socket(fileno=handles[0]) as connection:
                children[number] = _fork(main, connection)
    finally:
        for pid in children.values():
            _kill(pid)


def _fork(main: Main, connection: socket.socket) -> int:
    if pid := os.fork():
        connection.close()
        return pid
    try:
        _detach(connection.fileno())
        main(connection)
    finally:
        os._exit(0)


def _detach(kept: int) -> None:
    # Ctrl-C and systemd signal the whole group, while the parent may still have work to finish.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    # Or it would hold the parent's port and locks, and keep others from seeing the parent end.
    highest = max(int(path.name) for path in Path("/proc/self/fd").iterdir())
    os.closerange(3, kept)
    os.closerange(kept + 1, highest + 1)


def _kill(pid: int) -> None:
    os.kill(pid, signal.SIGKILL)
    os.waitpid(pid, 0)
