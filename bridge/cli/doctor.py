"""`dataplex-bridge doctor`."""

import os

import click

from bridge.cli.client import json_option
from bridge.cli.terminal import plain, print_json, say

COLOURS = {"ok": "green", "note": "yellow", "failed": "red"}


@click.command()
@click.option("--write", is_flag=True, help="Also write one empty process to each destination, to prove the role.")
@json_option
def doctor(write: bool, as_json: bool) -> None:
    """Check the settings, the database, the credentials, the API and the role, and give each remedy.

    Run it where `serve` runs, with the same BRIDGE_* variables. Without --write it changes nothing.
    """
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")
    from bridge.health.doctor import Result, checkup

    findings = []
    for finding in checkup(write):
        findings.append(finding)
        if not as_json:
            result = click.style(f"{finding.result:<8}", fg=COLOURS[finding.result], bold=True)
            about = f"{finding.destination}: " if finding.destination else ""
            click.echo(f"{result}{finding.check:<13}{plain(about + finding.detail)}")
            if finding.remedy:
                say(f"{'':<21}{finding.remedy}")
    is_well = all(finding.result is not Result.FAILED for finding in findings)
    if as_json:
        print_json({"ok": is_well, "checks": [finding._asdict() for finding in findings]})
    if not is_well:
        raise click.exceptions.Exit(1)
