"""Logging: JSON with Cloud Logging's `severity`, or plain lines on a terminal. Never a payload."""

import logging
import re
import sys
import threading
import traceback

import structlog
from structlog.typing import EventDict, ExcInfo, Processor, WrappedLogger

from bridge.errors import BridgeError

# Gunicorn quotes the line that it could not parse, which may be an unscrubbed body or a header with a key.
_QUOTED_REQUEST = re.compile(r"(Invalid request from ip=\S*: [A-Za-z ]{0,40}).*", re.DOTALL)
# Their texts are written by us or by the system. Any other may quote the value that it was raised about.
_SAFE_TO_QUOTE = (BridgeError, OSError, ImportError, NameError, AttributeError, RecursionError)


def configure_logging(log_format: str, level: str) -> None:
    is_terminal = sys.stderr.isatty()
    as_text = log_format == "text" or (log_format == "auto" and is_terminal)
    shared: list[Processor] = [structlog.stdlib.add_log_level, structlog.processors.TimeStamper("iso", utc=True)]
    rendering: list[Processor] = (
        [structlog.dev.ConsoleRenderer(colors=is_terminal, repr_native_str=True)]
        if as_text
        else [_for_cloud_logging, structlog.processors.JSONRenderer()]
    )
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(
        structlog.stdlib.ProcessorFormatter(
            foreign_pre_chain=[*shared, _without_quoted_request],
            processors=[
                structlog.stdlib.ProcessorFormatter.remove_processors_meta,
                structlog.processors.ExceptionRenderer(_trace),
                *rendering,
            ],
        )
    )
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.getLogger("bridge").setLevel(level.upper())
    # Otherwise these two would reach standard error as bare text, which Cloud Logging splits into errors.
    logging.captureWarnings(True)
    threading.excepthook = lambda raised: logging.getLogger("bridge").error(
        "a thread raised", exc_info=raised.exc_value
    )
    structlog.configure(
        processors=[structlog.stdlib.filter_by_level, *shared, structlog.stdlib.ProcessorFormatter.wrap_for_formatter],
        logger_factory=structlog.stdlib.LoggerFactory(),
    )


def _trace(exc_info: ExcInfo) -> str:
    """The frames and type of an error and of its causes, in the form that Error Reporting groups by."""
    chain: list[BaseException] = []
    error: BaseException | None = exc_info[1]
    while error is not None and error not in chain:
        chain.append(error)
        error = error.__cause__ or (None if error.__suppress_context__ else error.__context__)
    return "\n\nwhich led to:\n\n".join(
        f"Traceback (most recent call last):\n{''.join(traceback.format_tb(link.__traceback__))}{_headline(link)}"
        for link in reversed(chain)
    )


def _headline(error: BaseException) -> str:
    text = str(error) if isinstance(error, _SAFE_TO_QUOTE) else "(its text is left out, as it may quote an event)"
    return f"{type(error).__qualname__}: {text}"


def _without_quoted_request(_logger: WrappedLogger, _method: str, record: EventDict) -> EventDict:
    record["event"] = _QUOTED_REQUEST.sub(r"\1", record["event"])
    return record


def _for_cloud_logging(_logger: WrappedLogger, _method: str, record: EventDict) -> EventDict:
    head = {"severity": record.pop("level").upper(), "message": record.pop("event"), "time": record.pop("timestamp")}
    return head | dict(record)
