"""python -m benchmarks [--quick] [--database NAME] [MEASURE...]"""

import importlib
import os
import subprocess
import sys
import time

import click

from benchmarks.report import hardware
from benchmarks.rig import DATABASES, Rig

MEASURES = ("ingest", "wait", "quota", "live", "loss", "backlog", "disk", "startup")
# Programs of their own, which run only when named. `python -m benchmarks.NAME` takes their options.
PROGRAMS = ("translation", "sql", "use_oracle", "operations", "ledger", "estate", "jobs", "marquez", "sweep")


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(MEASURES + PROGRAMS), metavar="[MEASURE]...")
@click.option("--quick", is_flag=True, help="Small sizes: shows that the measures work, and is too noisy to quote.")
@click.option("--database", "databases", multiple=True, type=click.Choice(DATABASES), help="Only this database.")
def main(names: tuple[str, ...], quick: bool, databases: tuple[str, ...]) -> None:
    """Prints each measure as a Markdown table.

    With no name: ingest, wait, quota, live, loss, backlog, disk and startup. The others are translation, sql,
    use_oracle, operations, ledger, estate, jobs, marquez and sweep.
    """
    os.environ.update(NO_GCE_CHECK="true", GRPC_VERBOSITY="NONE", GRPC_ENABLE_FORK_SUPPORT="0")
    for variable in [name for name in os.environ if name.startswith("BRIDGE_")]:
        del os.environ[variable]
    print(hardware() + (" Quick sizes." if quick else ""), flush=True)
    with Rig(quick, databases or DATABASES) as rig:
        for name in names or MEASURES:
            began = time.monotonic()
            print(f"\n## {name}\n", flush=True)
            if name in PROGRAMS:
                subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], check=True)
            else:
                importlib.import_module(f"benchmarks.{name}").measure(rig)
            print(f"({name} took {time.monotonic() - began:.0f} s)", file=sys.stderr)


main()
