"""The results as Markdown tables. `results[workload][gateway]` holds one trial's figures."""

import math

from benchmarks.gateways import CHAT_SDK, PYTHON_PORT, THREADLINE
from benchmarks.workloads import LEVEL, TARGETS, WORKLOADS

GATEWAYS = (THREADLINE, CHAT_SDK, PYTHON_PORT)


def amount(value, unit="ms"):
    return "never" if math.isinf(value) else f"{value:,.{int(value < 100)}f} {unit}"


def _table(head, rows):
    lines = [f"| {' | '.join(map(str, row))} |" for row in (head, ["---"] * len(head), *rows)]
    return "\n".join(lines) + "\n" if rows else ""


def _verdict(is_met):
    return "met" if is_met else "**missed**"


def ratios(results):
    rows = []
    for target in TARGETS:
        if not (trials := results.get(target.workload)):
            continue
        values = {name: getattr(figures, target.figure) for name, figures in trials.items()}
        row = [amount(values[name], target.unit) if name in values else "" for name in GATEWAYS]
        if peers := [values[name] for name in target.peers if name in values]:
            ratio = min(peers) / values[THREADLINE]
            is_met = ratio >= target.ratio and _is_whole(target.workload, trials[THREADLINE])
            wanted = "level" if target.ratio == LEVEL else f"{target.ratio:g}x"
            wanted += f" {target.peers[0]}" if len(target.peers) == 1 else ""
            row += [f"{ratio:.2f}x", f"{wanted}: {_verdict(is_met)}"]
        else:
            row += ["", ""]
        rows.append([target.title, *row])
    return _table(["Figure", *GATEWAYS, "Ratio", "Target"], rows)


def _is_whole(workload, figures):
    return figures.whole == WORKLOADS[workload].people


def within_quotas(results):
    rows = []
    for name, each in results.get("slack-quotas", {}).items():
        is_met = _is_whole("slack-quotas", each) and not each.throttled and each.done_95 <= 3000
        verdict = _verdict(is_met) if name == THREADLINE else ""
        rows.append([name, each.whole, each.throttled, amount(each.done_95), verdict])
    head = ["40 people, Slack's quotas", "Whole in 45 s", "429s", "Done after the agent, p95"]
    return _table([*head, "Target: 40, 0, 3 s"], rows)


def growth(results):
    rows = []
    for name, long in results.get("long", {}).items():
        if short := results.get("short", {}).get(name):
            times, is_whole = long.processor / short.processor, _is_whole("long", long)
            verdict = _verdict(is_whole and times <= 13) if name == THREADLINE else ""
            cost = [amount(long.processor), f"{times:.1f}x"] if is_whole else ["not whole", ""]
            rows.append([name, amount(short.processor), *cost, verdict])
    head = ["Processor time a reply", "400 words", "4,000 words", "Growth", "Target: 13x at most"]
    return _table(head, rows)


def capacity(crowds):
    rows = []
    for (platform, people), each in crowds.items():
        times = map(amount, (each.start_95, each.lag_95, each.acknowledgement_99, each.processor))
        memory = amount(each.megabytes, "MB")
        counts = people, each.at_once, each.whole
        rows.append([platform.title(), *counts, *times, memory, f"{each.harness_load:.0%}"])
    head = ["Platform", "People", "At once", "Whole", "Start, p95", "Lag, p95", "Ack, p99"]
    return _table([*head, "Processor time a reply", "Peak memory", "Harness's core"], rows)


def summary(workload, name, figures):
    """One line for a trial, as it ends."""
    refused = "".join(f"\n    refused {n}x {why}" for why, n in figures.refusals.items())
    return (
        f"{workload}, {name}: {figures.whole} whole, {figures.at_once} at once, "
        f"started in {amount(figures.start_95)} (p95), lag {amount(figures.mean_lag)} "
        f"(p95 {amount(figures.lag_95)}), {amount(figures.processor)} and {figures.calls:.1f} "
        f"calls a reply, harness at {figures.harness_load:.0%} of a core{refused}"
    )
