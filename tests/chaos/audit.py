"""Compares what the API holds with what was acknowledged."""

from collections import Counter, defaultdict

from tests.chaos.workload import Expectation


def holdings(emulator):
    """For each run id, every run that the API has under it."""
    links, held = defaultdict(list), defaultdict(list)
    for link in emulator.links():
        links[link.run].append((link.source, link.target))
    for run in emulator.runs():
        start, end = (time and time.strftime("%Y-%m-%dT%H:%M:%SZ") for time in (run.start_time, run.end_time))
        found = Expectation(run.name.split("/")[3], run.state.name, start, end, tuple(sorted(links[run.name])))
        held[run.attributes["run_id"]].append(found)
    return held


def findings(expected, held, counts, acknowledged, refused=0):
    """One line for each thing that is wrong. `refused` is the number of further events that the API had to refuse."""
    wrong = [f"run {run_id} was never sent" for run_id in held.keys() - expected.keys()]
    for run_id, wanted in expected.items():
        found = held.get(run_id, [])
        if len(found) != 1:
            wrong.append(f"run {run_id} is in the API {len(found)} times")
            continue
        wrong += [
            f"run {run_id} has {field} {actual}, and should have {right}"
            for field, actual, right in zip(Expectation._fields, found[0], wanted, strict=True)
            if actual != right
        ]
    if Counter(counts) != Counter(delivered=acknowledged, failed=refused):
        wrong.append(f"{acknowledged} events should be delivered and {refused} failed, and the bridge counts {counts}")
    return wrong
