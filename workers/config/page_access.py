"""The token that opens a site's browser page. Deleting its file shuts out everyone who has it."""

import secrets
import socket
from typing import Annotated

from msgspec import Meta, Struct

from workers.config.folders import data_folder, file_key
from workers.config.sites import AlertOptions
from workers.config.store import read_toml, write_toml


class _Token(Struct, frozen=True):
    site: str
    token: Annotated[str, Meta(pattern=r"^[A-Za-z0-9_-]{16,}$")]


def page_token(site: str) -> str:
    """It is made when first asked for."""
    if not (path := data_folder() / "pages" / f"{file_key(site)}.toml").exists():
        write_toml(path, _Token(site, secrets.token_urlsafe(16)))
    return read_toml(path).convert(_Token).token


def page_address(options: AlertOptions) -> str:
    host = socket.gethostname() if options.page_host in ("0.0.0.0", "::") else options.page_host
    return f"http://{f'[{host}]' if ':' in host else host}:{options.page_port}/?token={page_token(options.name)}"
