"""Structured logs on standard error: JSON lines, or plain text on a terminal."""

import json
import logging
import sys
from contextvars import ContextVar
from datetime import UTC, datetime

from service.settings import Settings

current_job: ContextVar[str | None] = ContextVar("current_job", default=None)
"""The job that this thread works on. Elsewhere, log with `extra={"job": job.id}`."""

_STANDARD = {*vars(logging.makeLogRecord({})), "message", "asctime", "color_message", "data"}


class _Formatter(logging.Formatter):
    def __init__(self, *, as_json: bool) -> None:
        super().__init__()
        self._as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        extra = {"job": current_job.get()} | vars(record)
        fields = {k: v for k, v in extra.items() if k not in _STANDARD and v is not None}
        trace = self.formatException(record.exc_info) if record.exc_info else None
        level, message = record.levelname.lower(), record.getMessage()
        if self._as_json:
            line = {"time": time, "level": level, "logger": record.name, "message": message}
            return json.dumps(line | fields | ({"traceback": trace} if trace else {}), default=str)
        pairs = [f"{name}={json.dumps(value, default=str)}" for name, value in fields.items()]
        return " ".join([time[11:19], level, message, *pairs]) + (f"\n{trace}" if trace else "")


def configure(settings: Settings) -> None:
    chosen = settings.log_format
    handler = logging.StreamHandler()
    handler.setFormatter(
        _Formatter(as_json=chosen == "json" or (chosen == "auto" and not sys.stderr.isatty()))
    )
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.captureWarnings(True)
    for ours in ("service", "worker"):
        logging.getLogger(ours).setLevel(logging.INFO)
