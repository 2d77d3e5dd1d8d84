"""Child processes that work through small batches.

They hold no state, so rate limits, metrics and the store stay in one place.
"""

import asyncio
import logging
import math
import pickle
import socket
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial

from biteai.services.inference.forking import ForkServer
from biteai.shared.inference.pipeline import BATCH

type Work[Job, Result] = Callable[[Sequence[Job]], Sequence[Result | None]]
type _Task[Job, Result] = tuple[Job, asyncio.Future[Result | None]]

# A batch takes milliseconds.
HUNG_SECONDS = 3
RESTART_SECONDS = 1
_LENGTH_BYTES = 4
_log = logging.getLogger("biteai.inference")


class ProcessPool[Job, Result]:
    """Make it on the event loop, before any thread could hold a lock that `work` needs: a fork copies only one."""

    def __init__(self, work: Work[Job, Result], count: int) -> None:
        self._forks = ForkServer(partial(_serve, work))
        self._links: list[_Link[Job, Result]] = []
        self._waiting: deque[_Task[Job, Result]] = deque()
        self._supervisors = [asyncio.create_task(self._supervise(number)) for number in range(count)]

    def run(self, job: Job) -> asyncio.Future[Result | None]:
        """Gives None if the job was not done: `work` declined it or failed, or the process died or hung."""
        loop = asyncio.get_running_loop()
        result: asyncio.Future[Result | None] = loop.create_future()
        if not self._waiting:
            # After the requests that arrived with this one, which can then share its batch.
            loop.call_soon(self._dispatch)
        self._waiting.append((job, result))
        return result

    async def close(self) -> None:
        for supervisor in self._supervisors:
            supervisor.cancel()
        await asyncio.gather(*self._supervisors, return_exceptions=True)
        self._forks.close()

    async def _supervise(self, number: int) -> None:
        pause = RESTART_SECONDS
        while True:
            link = _Link[Job, Result](self._dispatch)
            with suppress(OSError):  # out of file handles
                await link.open(self._forks.start_child(number))
                await self._use(link)
            _log.error("An inference process has died or hung. Threads do its work until it is replaced.")
            pause = RESTART_SECONDS if link.answered else min(2 * pause, 60)
            await asyncio.sleep(pause)

    async def _use(self, link: _Link[Job, Result]) -> None:
        self._links.append(link)
        try:
            await link.watch()
        finally:
            self._links.remove(link)
            link.close()
            self._dispatch()

    def _dispatch(self) -> None:
        """An idle process starts at once. A busy one is sent full batches ahead, so that it never waits for us."""
        while self._waiting and not self._links:
            _settle(self._waiting.popleft()[1], None)
        while self._waiting:
            link = min(self._links, key=lambda link: len(link.batches))
            idle = sum(not link.batches for link in self._links)
            if not idle and len(self._waiting) < BATCH:
                return
            count = min(BATCH, math.ceil(len(self._waiting) / max(1, idle)))
            link.send([self._waiting.popleft() for _ in range(count)])


class _Link[Job, Result](asyncio.Protocol):
    """The parent's end of one process."""

    _transport: asyncio.Transport

    def __init__(self, on_room: Callable[[], None]) -> None:
        self.batches: deque[list[asyncio.Future[Result | None]]] = deque()
        self.answered = 0
        self._on_room = on_room
        self._received = b""
        self._lost = asyncio.Event()

    async def open(self, connection: socket.socket) -> None:
        # Room for a full queue: in a flood, the event loop is seldom back to write more. The system may allow less.
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 2**20)
        self._transport, _ = await asyncio.get_running_loop().create_connection(lambda: self, sock=connection)

    async def watch(self) -> None:
        """Returns when the process has died, or has sat on one batch for too long."""
        # Counted in looks and not by the clock, so that a paused container does not wake up to a false alarm.
        looks = 0
        while looks < HUNG_SECONDS and not self._lost.is_set():
            was_busy, answered = bool(self.batches), self.answered
            with suppress(TimeoutError):
                await asyncio.wait_for(self._lost.wait(), 1)
            looks = looks + 1 if was_busy and answered == self.answered else 0

    def send(self, batch: list[_Task[Job, Result]]) -> None:
        self.batches.append([result for _, result in batch])
        # If the process has just died, `close` is about to settle these.
        if not self._transport.is_closing():
            self._transport.write(_framed([job for job, _ in batch]))

    def close(self) -> None:
        self._transport.abort()
        while self.batches:
            for future in self.batches.popleft():
                _settle(future, None)

    def data_received(self, data: bytes) -> None:
        self._received += data
        while len(self._received) >= (end := _LENGTH_BYTES + int.from_bytes(self._received[:_LENGTH_BYTES])):
            message, self._received = self._received[_LENGTH_BYTES:end], self._received[end:]
            results = pickle.loads(message)
            self.answered += 1
            for future, result in zip(self.batches.popleft(), results, strict=True):
                _settle(future, result)
        self._on_room()

    def connection_lost(self, _: Exception | None) -> None:
        self._lost.set()


def _serve[Job, Result](work: Work[Job, Result], connection: socket.socket) -> None:
    with connection.makefile("rb") as incoming:
        while length := incoming.read(_LENGTH_BYTES):
            jobs = pickle.loads(incoming.read(int.from_bytes(length)))
            try:
                results = work(jobs)
            except Exception:
                _log.exception("A batch failed")
                results = [None] * len(jobs)
            connection.sendall(_framed(results))


def _framed(message: object) -> bytes:
    pickled = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
    return len(pickled).to_bytes(_LENGTH_BYTES) + pickled


def _settle[Result](future: asyncio.Future[Result | None], result: Result | None) -> None:
    if not future.cancelled():
        future.set_result(result)
