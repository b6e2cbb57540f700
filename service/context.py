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
        return self.confinement_problem is not None or self.needs_no_token

    @property
    def needs_no_token(self) -> bool:
        """Whether every caller counts as a maintainer."""
        return self.settings.embedded and exposure(self.settings) is None

    def close(self) -> None:
        self.broker.close()
        self.database.close()


def exposure(settings: Settings) -> str | None:
    """A clause that names the setting by which other machines reach the service, if one does."""
    if settings.public_url is not None:
        return "PASSBLAME_PUBLIC_URL is set"
    return None if is_loopback(settings.host) else f"the host is {settings.host}"


def is_loopback(host: str) -> bool:
    try:
        return host.lower() == "localhost" or ip_address(host).is_loopback
    except ValueError:
        return False
