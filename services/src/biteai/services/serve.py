"""Starts the service and says where it is."""

import ctypes
import io
import ipaddress
import logging.config
import os
import platform
import socket
import sys
import tempfile
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

import ifaddr
import segno
import uvicorn
from fastapi import FastAPI
from uvicorn.supervisors import Multiprocess

from biteai.services.app import create_app
from biteai.services.config import Config, is_loopback
from biteai.services.http.connections import BoundedProtocol
from biteai.services.observability.logs import log_config
from biteai.services.observability.metrics import FOLDER_VARIABLE
from biteai.shared.errors import SetupError

STOP_SECONDS = 25
_LISTENERS = 32
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def serve(config: Config) -> None:
    logging.config.dictConfig(log_config(config.log_level))
    # Built here even for several workers, so that a bad bundle or setting is one sentence and not a crash loop.
    app = create_own_app(config)
    _check_port(config)
    print(banner(config), file=sys.stderr, flush=True)
    settings: dict[str, Any] = {
        "host": config.host,
        "port": config.port,
        "workers": config.workers,
        "http": BoundedProtocol,
        "ws": "none",
        # uvicorn's access log would hold callers' addresses beside the ids of their photos.
        "access_log": False,
        "log_config": log_config(config.log_level),
        # By default it believes X-Forwarded-For from any program on this machine.
        "proxy_headers": bool(config.trusted_proxies),
        "forwarded_allow_ips": list(map(str, config.trusted_proxies)),
        "timeout_keep_alive": config.keep_alive,
        "timeout_graceful_shutdown": STOP_SECONDS,
    }
    if config.workers == 1:
        single = uvicorn.Config(app, **settings)
        # uvicorn raises it again once it has stopped.
        with suppress(KeyboardInterrupt):
            uvicorn.Server(single).run(_listeners(single))
        return None
    del app
    with tempfile.TemporaryDirectory(prefix="biteai-metrics-") as folder:
        os.environ[FOLDER_VARIABLE] = folder
        several = uvicorn.Config("biteai.services.serve:create_own_app", factory=True, **settings)
        return _Workers(several, sockets=_listeners(several)).run()


def create_own_app(config: Config | None = None) -> FastAPI:
    """For a process that does nothing else, and so whose allocator and logging are ours to set."""
    glibc = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
    if glibc:
        # Left alone, glibc raises both whenever a large block is freed, and each thread then keeps a large photo's
        # worth for good. A shrunk photo's blocks stay under them, and are reused without a system call.
        glibc.mallopt(_M_MMAP_THRESHOLD, 2 * 2**20)
        glibc.mallopt(_M_TRIM_THRESHOLD, 8 * 2**20)
    # No line of the log has these, so they need not be found out for each. The logging HOWTO advises it.
    logging.logThreads = logging.logProcesses = logging.logMultiprocessing = False
    logging._srcfile = None
    app = create_app(config, own_process=True)
    if glibc:
        # What loading the models has left behind.
        glibc.malloc_trim(0)
    return app


class _Workers(Multiprocess):
    def terminate_all(self) -> None:
        # While this process holds the port, the system accepts connections that no worker will ever answer.
        for listener in self.sockets:
            listener.close()
        super().terminate_all()


def _listeners(config: uvicorn.Config) -> list[socket.socket]:
    """Copies of one socket. uvloop accepts one connection from each in a turn, and in a flood a turn is long."""
    listener = config.bind_socket()
    return [listener] if sys.platform == "win32" else [listener, *(listener.dup() for _ in range(_LISTENERS - 1))]


def _check_port(config: Config) -> None:
    try:
        family = socket.AF_INET6 if ":" in config.host else socket.AF_INET
        socket.create_server((config.host, config.port), family=family).close()
    except OSError as error:
        raise SetupError(
            f"Cannot listen on {config.host}:{config.port} ({error.strerror}). Try --host or --port."
        ) from error


def banner(config: Config) -> str:
    host = config.host
    with suppress(ValueError):
        host = _lan_address() if ipaddress.ip_address(host).is_unspecified else host
    url = config.public_url or f"http://{f'[{host}]' if ':' in host else host}:{config.port}{config.root_path}"
    lines = [f"BiteAI is at {url}  (API docs: {url.rstrip('/')}/docs)"]
    if not is_loopback(urlsplit(url).hostname or ""):
        lines += ["Scan this with a phone on the same network:", _qr_code(url)]
    return "\n".join(lines)


def _lan_address() -> str:
    addresses = [
        ipaddress.ip_address(ip.ip) for adapter in ifaddr.get_adapters() for ip in adapter.ips if isinstance(ip.ip, str)
    ]
    reachable = [address for address in addresses if not (address.is_loopback or address.is_link_local)]
    # Container bridges are mostly in 172.16/12, and a home network is not.
    return str(min(reachable, key=lambda address: str(address).startswith("172."), default="127.0.0.1"))


def _qr_code(url: str) -> str:
    text = io.StringIO()
    segno.make_qr(url).terminal(text, compact=True)
    return text.getvalue()
