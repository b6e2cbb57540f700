"""The service's settings. Each is read from the environment variable `PASSBLAME_<NAME>`."""

import os
import re
from pathlib import Path
from typing import Literal, Self
from urllib.parse import parse_qsl

from pydantic import (
    Field,
    NonNegativeFloat,
    PositiveFloat,
    PositiveInt,
    ValidationError,
    field_validator,
    model_validator,
)
from pydantic_settings import BaseSettings, SettingsConfigDict

from passblame.errors import SetupError

MEGABYTE = 1 << 20


def _default_data_dir() -> Path:
    return Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share") / "passblame"


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="PASSBLAME_", env_ignore_empty=True, frozen=True)

    host: str = "127.0.0.1"
    port: int = Field(8000, ge=0, le=65535)
    public_url: str | None = None
    """Where others reach the service, with no slash at the end."""
    trusted_proxies: str = "127.0.0.1,::1"
    data_dir: Path = Field(default_factory=_default_data_dir)
    database_url: str | None = Field(None, repr=False)
    broker_url: str | None = Field(None, repr=False)
    log_format: Literal["auto", "json", "text"] = "auto"

    anonymous: bool = True
    anonymous_per_hour: PositiveInt = 30
    anonymous_queue: PositiveInt = 100
    anonymous_upload_mb: PositiveFloat = 25
    upload_mb: PositiveFloat = 256
    max_timeout: PositiveFloat = 900
    anonymous_job_seconds: PositiveFloat = 900
    job_seconds: PositiveFloat = 3600
    snapshot_days: NonNegativeFloat = 30
    """Zero keeps them for ever."""

    concurrency: PositiveInt = 2
    max_attempts: PositiveInt = 3
    lease_seconds: PositiveFloat = 60
    heartbeat_seconds: PositiveFloat = 2
    sweep_seconds: PositiveFloat = 5

    @property
    def embedded(self) -> bool:
        """Whether `serve` runs the jobs itself."""
        return self.broker_url is None

    @field_validator("public_url")
    @classmethod
    def _is_a_web_address(cls, url: str | None) -> str | None:
        if url is not None and not url.startswith(("http://", "https://")):
            raise ValueError("it must start with http:// or https://")
        return url and url.rstrip("/")

    @field_validator("broker_url")
    @classmethod
    def _is_redis(cls, url: str | None) -> str | None:
        if url is not None and not url.startswith(("redis://", "rediss://")):
            raise ValueError("it must start with redis:// or rediss://")
        wanted = dict(parse_qsl((url or "").partition("?")[2])).get("ssl_cert_reqs", "required")
        if not re.fullmatch("required|optional|none|CERT_(REQUIRED|OPTIONAL|NONE)", wanted):
            raise ValueError("its ssl_cert_reqs must be required, optional or none")
        return url

    @model_validator(mode="after")
    def _lease_outlasts_a_missed_heartbeat(self) -> Self:
        if self.lease_seconds < 2 * self.heartbeat_seconds:
            raise ValueError(
                "PASSBLAME_LEASE_SECONDS must be at least twice PASSBLAME_HEARTBEAT_SECONDS"
            )
        return self


def load_settings(**options: object) -> Settings:
    """Reads the environment. Command-line `options` that are not None take precedence."""
    given = {name: value for name, value in options.items() if value is not None}
    try:
        return Settings(**given)  # type: ignore[arg-type]
    except ValidationError as error:
        # Pydantic's own text would repeat the value, which may hold a password.
        problem = error.errors()[0]
        message = problem["msg"].removeprefix("Value error, ")
        if problem["loc"]:
            name = str(problem["loc"][0])
            source = f"--{name.replace('_', '-')}" if name in given else f"PASSBLAME_{name.upper()}"
            message = f"{source}: {message}"
        raise SetupError(message) from None
