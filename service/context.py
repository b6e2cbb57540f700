"""The one object that routes, workers and periodic work share."""

from dataclasses import dataclass
from ipaddress import ip_address

from service.broker import Broker
from service.settings import Settings
from service.store.database import Database


@dataclass(frozen=True)
class Service:
    settings: Settings
    database: Database
    broker: Broker
    confinement_problem: str | None = None
    """Why this machine cannot confine an analysis, if it cannot."""

    @property
    def private(self) -> bool:
        """Whether only this machine's own users are served."""
        if self.confinement_problem is not None:
            return True
        settings = self.settings
        return settings.embedded and is_loopback(settings.host) and settings.public_url is None

    @property
    def needs_no_token(self) -> bool:
        """Whether every caller counts as a maintainer."""
        return self.private and self.settings.embedded

    def close(self) -> None:
        self.broker.close()
        self.database.close()


def is_loopback(host: str) -> bool:
    try:
        return host.lower() == "localhost" or ip_address(host).is_loopback
    except ValueError:
        return False
