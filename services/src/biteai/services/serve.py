"""Starts the service and says where it is."""

import io
import ipaddress
import socket
import sys
from contextlib import suppress

import ifaddr
import segno
import uvicorn

from biteai.services.app import create_app
from biteai.services.config import Config
from biteai.shared.errors import SetupError


def serve(config: Config) -> None:
    # Built here even for several workers, so that a bad bundle or setting is one sentence and not a crash loop.
    app = create_app(config)
    _check_port(config)
    print(banner(config), file=sys.stderr, flush=True)
    # No access log: it would hold callers' addresses beside the ids of their photos.
    options = {"host": config.host, "port": config.port, "access_log": False, "log_level": "warning", "ws": "none"}
    if config.workers == 1:
        uvicorn.run(app, **options)  # type: ignore[arg-type]
    else:
        del app
        uvicorn.run("biteai.services.app:create_app", factory=True, workers=config.workers, **options)  # type: ignore[arg-type]


def _check_port(config: Config) -> None:
    try:
        family = socket.AF_INET6 if ":" in config.host else socket.AF_INET
        socket.create_server((config.host, config.port), family=family).close()
    except OSError as error:
        raise SetupError(
            f"Cannot listen on {config.host}:{config.port} ({error.strerror}). Try --host or --port."
        ) from error


def banner(config: Config) -> str:
    host, local = config.host, config.host == "localhost"
    with suppress(ValueError):
        address = ipaddress.ip_address(host)
        local = address.is_loopback
        host = _lan_address() if address.is_unspecified else host
    url = f"http://{f'[{host}]' if ':' in host else host}:{config.port}"
    lines = [f"BiteAI is at {url}  (API docs: {url}/docs)"]
    if not local:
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
