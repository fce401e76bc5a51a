"""Where the pages are: on this computer, and behind a proxy if there is a public address."""

import re
from dataclasses import dataclass

from ..errors import UserError

PUBLIC_URL = re.compile(
    r"(?i:https)://(?P<host>[\w.-]+|\[[\da-fA-F:]+\])(?::(?P<port>\d{1,5}))?"
    r"(?P<path>(?:/[\w~-][\w.~-]*)*)/?",
    re.ASCII,
)


@dataclass(frozen=True)
class Proxy:
    """The public address, spelt as a browser spells it. Every field is blank without a proxy."""

    host: str = ""
    origin: str = ""
    path: str = ""

    @classmethod
    def at(cls, url: str) -> "Proxy":
        parts = PUBLIC_URL.fullmatch(url)
        if not parts or not 0 < (port := int(parts["port"] or 443)) < 1 << 16:
            raise UserError(
                f"cannot use --public-url {url!r}. Give https://, a host, and any port and "
                "plain path, as in https://marking.example.edu/hw1"
            )
        host = parts["host"].lower()
        return cls(host, f"https://{host}:{port}".removesuffix(":443"), parts["path"])


NO_PROXY = Proxy()


@dataclass(frozen=True)
class SiteAddress:
    """The pages and their cookie lie under a random path, which no other server can guess.

    A browser sends a cookie to every port of its host, but only for addresses under its path.
    """

    proxy: Proxy
    random_path: str

    @property
    def root(self) -> str:
        return self.proxy.path + self.random_path

    def link(self, token: str, local_origin: str = "") -> str:
        """A browser never sends what follows the #, so the token is in no log and no referrer."""
        return f"{self.proxy.origin or local_origin}{self.root}/enter#token={token}"
