import socket
import time


def wait_for(condition, what="the condition", seconds=45):
    """Gives the condition's first true value."""
    deadline, pause = time.monotonic() + seconds, 0.04
    while not (value := condition()):
        assert time.monotonic() < deadline, f"waited {seconds} s for {what}"
        time.sleep(pause)
        # Asking takes the processor from what is waited for.
        pause = min(pause * 1.2, 0.2)
    return value


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]
