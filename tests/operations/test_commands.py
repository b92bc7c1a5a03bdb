import json

from click.testing import CliRunner

from bridge.cli.main import main
from tests.support.events import drawn, run_event
from tests.support.operations import links


def test_verify_retract_and_erase_from_the_shell(serve, emulator):
    server = serve()
    server.send(run_event("join", reads=["a", "wrong"], writes=["b"]), run_event("other", reads=["c"], writes=["d"]))
    server.drain()

    def run(line, status=0, answer=None):
        result = CliRunner().invoke(main, [*line.split(), "--url", server.url], input=answer)
        assert result.exit_code == status, result.output
        return result.output

    emulator.expire()
    assert "Missing: 2 runs and 3 links." in run("verify --since 1h", status=1)
    assert json.loads(run("verify --repair --json"))["operation"]["result"]["runs_repaired"] == 2

    assert "Say which links" in run("retract", status=2)
    assert "--job is empty" in run("retract --stale --job=", status=2)
    assert "bigquery:shop.mart.wrong" in run("retract --dataset wrong", status=1, answer="n\n")
    assert len(drawn(emulator)) == 3
    assert "is done: 1 link." in run("retract --dataset wrong", answer="y\n")

    assert "1 stored event, 1 link of 1 run" in run("erase --job other --yes")
    assert drawn(emulator) == links("a>b")
