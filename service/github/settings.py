"""The bot's settings. Each is read from the environment variable `PASSBLAME_GITHUB_<NAME>`."""

import re
from pathlib import Path
from urllib.parse import urlsplit

from pydantic import PositiveFloat, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from passblame.errors import SetupError

REPOSITORY = r"[A-Za-z0-9_-]{1,100}/[A-Za-z0-9_.-]{1,100}"


class GitHubSettings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="PASSBLAME_GITHUB_", env_ignore_empty=True, frozen=True
    )

    repositories: str = ""
    """As `owner/name`, with commas between. With none, the bot is off."""
    on_new_issues: bool = False
    label: str | None = None
    releases: bool = True
    """Whether to try other releases, which downloads them, to say if the fault is fixed."""
    catch_up_seconds: PositiveFloat = 300

    webhook_secret: SecretStr | None = None
    app_id: str | None = None
    private_key: SecretStr | None = None
    private_key_file: Path | None = None
    token: SecretStr | None = None
    api_url: str = "https://api.github.com"

    @property
    def enabled(self) -> bool:
        return bool(self.repositories)

    @property
    def listed(self) -> list[str]:
        return self.repositories.split(",")

    @field_validator("repositories")
    @classmethod
    def _are_named_in_full(cls, text: str) -> str:
        names = text.lower().replace(",", " ").split()
        if wrong := [name for name in names if not re.fullmatch(REPOSITORY, name)]:
            raise ValueError(f"{wrong[0]!r} is not of the form owner/name")
        return ",".join(names)

    @field_validator("api_url")
    @classmethod
    def _keeps_the_token_secret(cls, url: str) -> str:
        parts = urlsplit(url)
        local = parts.scheme == "http" and parts.hostname in ("localhost", "127.0.0.1", "::1")
        if parts.scheme != "https" and not local:
            raise ValueError("it must start with https://, unless it is on loopback")
        return url.rstrip("/")


def load_github_settings(**options: object) -> GitHubSettings:
    try:
        return GitHubSettings(**options)  # type: ignore[arg-type]
    except ValidationError as error:
        # Pydantic's own text would repeat the value, which may be a secret.
        problem = error.errors()[0]
        message = problem["msg"].removeprefix("Value error, ")
        raise SetupError(f"PASSBLAME_GITHUB_{str(problem['loc'][0]).upper()}: {message}") from None
