"""Threadline beside its peers: `make bench`. The method is in docs/performance.md."""

import argparse
import statistics
import sys
from dataclasses import replace
from pathlib import Path

import uvloop

from benchmarks import chart, report
from benchmarks.gateways import THREADLINE, install_peers
from benchmarks.trial import run_trial
from benchmarks.workloads import CROWDS, WORKLOADS, crowd

CHART = Path(__file__).parents[1] / "docs/images/benchmark.svg"


def _count(text):
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a positive whole number")
    return int(text)


def _arguments():
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks",
        description=__doc__,
        epilog="`python -m benchmarks wide` times large and unusual inputs instead.",
    )
    parser.add_argument("workloads", nargs="*", help=f"by default all: {', '.join(WORKLOADS)}")
    parser.add_argument("--alone", action="store_true", help="run Threadline without the peers")
    parser.add_argument("--rounds", type=_count, default=1, help="report the median of so many")
    parser.add_argument(
        "--capacity",
        nargs="*",
        type=_count,
        metavar="REPLIES",
        help="instead, give Threadline more and more replies at once",
    )
    arguments = parser.parse_args()
    if unknown := set(arguments.workloads) - WORKLOADS.keys():
        parser.error(f"no workload is called {min(unknown)!r}. There are: {', '.join(WORKLOADS)}")
    if sys.platform != "linux":
        parser.error("processor time and memory are read from /proc, so this needs Linux")
    return arguments


def _trials(label, workload, names, rounds, **settings):
    """The gateways take turns, so that a change in the machine's speed falls on all alike."""
    trials = {name: [] for name in names}
    for name in names * rounds:
        trials[name].append(uvloop.run(run_trial(name, workload, settings)))
        print(report.summary(label, name, trials[name][-1]), file=sys.stderr)
    return {name: _typical(each) for name, each in trials.items()}


def _typical(trials):
    """The median of each measurement, and the worst of each count."""
    medians = {
        name: statistics.median(getattr(each, name) for each in trials)
        for name, value in vars(trials[0]).items()
        if isinstance(value, float)
    }
    whole, throttled = min(t.whole for t in trials), max(t.throttled for t in trials)
    return replace(trials[0], **medians, whole=whole, throttled=throttled)


def _capacity(counts, rounds):
    crowds = {}
    for platform in ("slack", "telegram"):
        for people in counts:
            work, label = crowd(platform, people), f"{platform}-{people}"
            trials = _trials(label, work, (THREADLINE,), rounds, THREADLINE_MAX_RUNS=str(people))
            crowds[platform, people] = trials[THREADLINE]
    print(f"\n{report.capacity(crowds)}")


def main():
    if sys.argv[1:2] == ["wide"]:
        from benchmarks.wide.__main__ import main as wide

        sys.exit(wide(sys.argv[2:]))
    arguments = _arguments()
    if arguments.capacity is not None:
        return _capacity(arguments.capacity or CROWDS, arguments.rounds)
    names = (THREADLINE,) if arguments.alone else report.GATEWAYS
    if not arguments.alone:
        install_peers()
    results = {
        label: _trials(label, WORKLOADS[label], names, arguments.rounds)
        for label in arguments.workloads or WORKLOADS
    }
    tables = (table(results) for table in (report.ratios, report.within_quotas, report.growth))
    print("", *filter(None, tables), sep="\n")
    if not arguments.alone and all(workload in results for workload, _ in chart.PANELS):
        CHART.write_text(chart.draw(results))
        print(f"Drew {CHART}")
    return None


if __name__ == "__main__":
    main()
