"""How the rate of small photos grows with cores, workers and replicas. It needs the programs of the scaled stack.

python -m benchmarks.scaling FOLDER_OF_PHOTOS
"""

import os
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from benchmarks.load import without_server_logs
from benchmarks.rounds import (
    BITEAI,
    ROUNDS,
    Round,
    Server,
    cells,
    client_jpegs,
    paused_server,
    request_files,
    run_round,
)
from tests.support.stack import Stack


def together(replicas: list[Server], requests: list[Path], **options: int) -> Round:
    """Each has a wrk of its own, in place of a load balancer."""
    with ThreadPoolExecutor(len(replicas)) as pool:
        rounds = list(pool.map(partial(run_round, requests=requests, **options), replicas))
    rate = sum(one.rate for one in rounds)
    return Round(rate, max(one.p99_ms for one in rounds), sum(one.processor_ms * one.rate for one in rounds) / rate)


def main() -> None:
    photos, (first, second, *_) = client_jpegs(), sorted(os.sched_getaffinity(0))
    with without_server_logs(), ExitStack() as running:
        stack = running.enter_context(Stack())
        stack.start_stores()

        def start(cores: str, env: dict[str, str], *arguments: str) -> Server:
            command = ["taskset", "--cpu-list", cores, *BITEAI, *arguments]
            return running.enter_context(paused_server(command, photos[0], env))

        both, shared = f"{first},{second}", stack.environment("api") | {"BITEAI_RATE_LIMIT": "off"}
        replicas = [start(str(core), shared) for core in (first, second)]
        setups = {
            "SQLite, one core": [start(str(first), {})],
            "SQLite, two cores": [start(both, {})],
            "SQLite, two cores, `--workers 2`": [start(both, {}, "--workers", "2")],
            "PostgreSQL, one replica on one core": replicas[:1],
            "PostgreSQL, two replicas on a core each": replicas,
        }
        requests, rounds = running.enter_context(request_files(photos)), defaultdict(list)
        for servers in setups.values():
            together(servers, requests, seconds=1)
        for _ in range(ROUNDS):
            for name, servers in setups.items():
                rounds[name].append(together(servers, requests))
    print("| | 512 px, a second | p99 ms | Processor ms |")
    for name in setups:
        print(f"| {name} | {cells(rounds[name])} |")


if __name__ == "__main__":
    main()
