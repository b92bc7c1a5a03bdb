"""The commands of docs/quickstart.md, taken from the page, draw its link in an emulator."""

import contextlib
import os
import re
import signal
import subprocess
from pathlib import Path

from bridge.demo.readback import read_links
from tests.support.programs import require
from tests.support.server import COMMAND, environment
from tests.support.waiting import free_port

PAGE = (Path(__file__).parents[1] / "docs/quickstart.md").read_text()
# In place of the page's "after a few seconds".
UNTIL_DELIVERED = """
until curl -s -H "Authorization: Bearer $BRIDGE_ADMIN_TOKEN" "$BRIDGE_URL/api/v1/events?state=delivered" |
  grep -q build_revenue; do sleep 0.1; done
"""


def test_the_quickstart_leads_to_a_link(emulator, tmp_path):
    for program in ("curl", "openssl"):
        require(program, program)
    _install, _prepare_google, start, send, look = re.findall(r"^```sh\n(.*?)^```", PAGE, re.MULTILINE | re.DOTALL)
    address = f"127.0.0.1:{free_port()}"
    script = (start + send + UNTIL_DELIVERED + look).replace("127.0.0.1:5080", address)
    variables = environment(emulator_host=emulator.address, bind=address, url=f"http://{address}")
    variables |= {"PATH": f"{Path(COMMAND).parent}:{os.environ['PATH']}", "no_proxy": "*", "TMPDIR": str(tmp_path)}

    with subprocess.Popen(
        ["bash", "-ec", script], cwd=tmp_path, env=variables, stdout=subprocess.PIPE, text=True, start_new_session=True
    ) as shell:
        try:
            output, _ = shell.communicate(timeout=120)
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(shell.pid, signal.SIGKILL)

    assert shell.returncode == 0, output
    assert "bigquery:acme-prod.shop.orders" in output
    [link] = read_links(emulator.client(), "acme-prod", "us")
    assert (link.ends.source, link.ends.target) == ("bigquery:acme-prod.shop.orders", "bigquery:acme-prod.shop.revenue")
