"""The server's settings, read from `RULEFUSE_*` environment variables."""

import re
import secrets
from pathlib import Path
from typing import Annotated, Literal
from urllib.parse import quote

from filelock import FileLock
from platformdirs import user_data_path
from pydantic import Field, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from rulefuse.data.training import training_threads
from rulefuse.errors import InvalidInput


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="RULEFUSE_", env_ignore_empty=True)

    data_dir: Path = Field(default_factory=lambda: user_data_path("rulefuse", appauthor=False))
    database_url: SecretStr | None = None
    admin_key: SecretStr | None = None
    device: Literal["auto", "cpu", "cuda"] = "auto"
    encoder: str | None = None
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    model_memory_mb: int = Field(1024, ge=1)
    inference_threads: int = Field(1, ge=1)
    inference_queue: int = Field(2048, ge=1)
    train_threads: int = Field(default_factory=training_threads, ge=1)
    train_nice: int = Field(19, ge=0, le=19)
    keep_models: int = Field(10, ge=2)
    keep_jobs: int = Field(200, ge=10)
    root_path: str = ""
    allowed_origins: Annotated[tuple[str, ...], NoDecode] = ()

    @field_validator("root_path")
    @classmethod
    def _plain_path(cls, path: str) -> str:
        if not re.fullmatch(r"(/[\w.~-]+)*/?", path, re.ASCII):
            raise ValueError("must be a path such as /rulefuse")
        return path.removesuffix("/")

    @field_validator("allowed_origins", mode="before")
    @classmethod
    def _origins(cls, listed: str | tuple[str, ...]) -> tuple[str, ...]:
        """As browsers send them: in lower case, with no path and no default port."""
        origins = listed.lower().replace(",", " ").split() if isinstance(listed, str) else listed
        for origin in origins:
            if not re.fullmatch(r"\*|[a-z][a-z0-9+.-]*://[^/?#@*]+/?", origin):
                raise ValueError(f"{origin!r} is not an origin such as https://chat.example.com")
        return tuple(re.sub(r"^(https://.*):443$|^(http://.*):80$", r"\1\2", o.rstrip("/")) for o in origins)

    @property
    def url(self) -> str:
        if self.database_url:
            return self.database_url.get_secret_value()
        return f"sqlite:///{quote(str(self._private_dir() / 'rulefuse.db'))}"

    @property
    def key_file(self) -> Path:
        return self.data_dir / "admin.key"

    def ensure_admin_key(self) -> str:
        """The configured key; on SQLite, else the one in the data folder, made on first use."""
        if self.admin_key:
            return self.admin_key.get_secret_value()
        if not self.url.startswith("sqlite"):
            raise InvalidInput(
                "Set RULEFUSE_ADMIN_KEY: with PostgreSQL every replica must be given the same key. "
                "`openssl rand -hex 32` makes one."
            )
        with FileLock(self._private_dir() / "admin.key.lock"):
            if not self.key_file.exists() or not self.key_file.read_text().strip():
                self.key_file.touch(mode=0o600)
                self.key_file.write_text(new_secret())
            return self.key_file.read_text().strip()

    def _private_dir(self) -> Path:
        self.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        return self.data_dir.resolve()


def new_secret() -> str:
    return f"rf_{secrets.token_hex(24)}"


def load_settings() -> Settings:
    try:
        return Settings()
    except ValidationError as error:
        faults = (f"RULEFUSE_{str(e['loc'][0]).upper()}: {e['msg']}" for e in error.errors())
        raise InvalidInput("; ".join(faults)) from None
