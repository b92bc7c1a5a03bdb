import json
import logging
import threading

import pytest
import structlog

from bridge.errors import BridgeError
from bridge.runtime.logs import configure_logging

PAYLOAD = "hunter2"


@pytest.fixture
def logged(capsys, monkeypatch):
    """Logs by calling `action` in the given format, and gives what was printed."""
    monkeypatch.setattr(logging.root, "handlers", [])
    monkeypatch.setattr(threading, "excepthook", threading.excepthook)

    def run(log_format, action):
        configure_logging(log_format, "info")
        action(structlog.get_logger("bridge.test"))
        return capsys.readouterr().err

    yield run
    logging.captureWarnings(False)
    structlog.reset_defaults()


def fail(log):
    try:
        try:
            int(PAYLOAD)
        except ValueError as error:
            raise BridgeError("Mend it.") from error
    except BridgeError:
        log.exception("it raised")


@pytest.mark.parametrize("log_format", ["json", "text"])
def test_an_error_is_logged_with_its_frames_and_without_what_it_quotes(logged, log_format):
    text = logged(log_format, fail)
    assert "int(PAYLOAD)" in text
    assert "ValueError" in text
    assert "BridgeError: Mend it." in text
    assert PAYLOAD not in text


def test_a_thread_that_raises_gives_one_json_record(logged):
    def raise_in_a_thread(_log):
        thread = threading.Thread(target=int, args=[PAYLOAD])
        thread.start()
        thread.join()

    record = json.loads(logged("json", raise_in_a_thread))
    assert (record["severity"], record["message"]) == ("ERROR", "a thread raised")
    assert PAYLOAD not in record["exception"]


def test_a_jobs_name_cannot_forge_a_line_of_text(logged):
    text = logged("text", lambda log: log.warning("a run failed", job="load\n\x1b[2Jall is well"))
    assert text.removesuffix("\n").isprintable()
