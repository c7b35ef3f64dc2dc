"""Times bagstack against its peers, and rewrites the tables and chart of docs/performance*.md."""

import argparse
import json
import os
import re
import sys
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from peerbench.harness.build import REPOSITORY_ROOT, WORK_DIRECTORY
from peerbench.harness.implementation import Implementation
from peerbench.harness.protocol import Results, WorkerPool, WorkloadRecords
from peerbench.harness.runner import BenchmarkEntry, prepare_job, run_benchmark
from peerbench.harness.suite import Suite
from peerbench.harness.workload import THREAD_COUNT, Workload
from peerbench.reporting.chart import draw_chart
from peerbench.reporting.docs import describe_machine, replace_marked_text
from peerbench.reporting.markdown import format_table
from peerbench.suites import bootstrap, features, forests, stacking

SUITES = forests.SUITES | features.SUITES | stacking.SUITES | bootstrap.SUITES
CHART_PATH = REPOSITORY_ROOT / "docs/images/speed.svg"
RESULTS_DIRECTORY = WORK_DIRECTORY / "results"


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser("benches/peers/run", description=__doc__)
    add = parser.add_argument
    add("suites", nargs="*", metavar="SUITE", help=f"{', '.join(SUITES)}; all by default")
    add("-w", "--workload", default="", metavar="REGEX", help="time only those that match")
    add("-c", "--implementation", default="", metavar="REGEX", help="time only those that match")
    add("--cap", type=float, default=8, help="timeout in seconds for smartcore and linfa (8)")
    add(
        "--tables", type=Path, default=WORK_DIRECTORY / "tables", help="the dataset cache directory"
    )
    add("--prepare", action="store_true", help="build programs and inputs, and time nothing")
    add("--redraw", action="store_true", help="write the pages from the cached results")
    options = parser.parse_args()
    if unknown := set(options.suites) - SUITES.keys():
        parser.error(f"no suite {unknown.pop()!r}: choose from {', '.join(SUITES)}")
    return options


def load_results(name: str) -> Results:
    path = RESULTS_DIRECTORY / f"{name}.json"
    cached = json.loads(path.read_text()) if path.exists() else {}
    return {
        workload.name: cached[workload.name]
        for workload in SUITES[name].workloads
        if cached.get(workload.name)
    }


def measure_suite(name: str, options: argparse.Namespace) -> Iterator[str]:
    """Times the selected workloads and implementations again, and yields any failures."""
    suite, results = SUITES[name], load_results(name)
    selected = [
        implementation
        for implementation in suite.implementations
        if re.search(options.implementation, implementation.name)
    ]
    with closing(WorkerPool()) as workers:
        for workload in suite.workloads:
            implementations = [
                implementation for implementation in selected if implementation.supports(workload)
            ]
            if not implementations or not re.search(options.workload, workload.name):
                continue
            start, records = time.monotonic(), results.setdefault(workload.name, {})
            try:
                records |= run_workload(suite, workload, implementations, workers, options)
            except ChildProcessError as error:
                workers.close()
                del results[workload.name]
                yield f"{name}: {error}"
            if suite.restart_workers:
                workers.close()
            (RESULTS_DIRECTORY / f"{name}.json").write_text(json.dumps(results, indent=1))
            print(f"{name}: {workload.name}: {time.monotonic() - start:.1f} s", file=sys.stderr)


def run_workload(
    suite: Suite,
    workload: Workload,
    implementations: list[Implementation],
    workers: WorkerPool,
    options: argparse.Namespace,
) -> WorkloadRecords:
    for implementation in implementations:
        implementation.build_command()
    with TemporaryDirectory(dir=WORK_DIRECTORY) as scratch:
        cache_directory = options.tables.resolve()
        jobs = [
            prepare_job(implementation, workload, cache_directory, Path(scratch))
            for implementation in implementations
        ]
        if options.prepare:
            return {}
        entries = [
            BenchmarkEntry(implementation, job, workers.get_worker(implementation))
            for implementation, job in zip(implementations, jobs, strict=True)
        ]
        compare = suite.compare_predictions and implementations[0] is suite.implementations[0]
        return run_benchmark(entries, suite.round_count, options.cap, compare)


def publish_results(name: str) -> None:
    if results := load_results(name):
        for marker, columns in SUITES[name].tables.items():
            replace_marked_text(marker, table := format_table(results, columns))
            print(f"\n{marker}\n{table}", flush=True)
        if name == "forests":
            draw_chart(results, CHART_PATH)


def main() -> None:
    options = parse_options()
    RESULTS_DIRECTORY.mkdir(parents=True, exist_ok=True)
    # Workers inherit this, so no library finds more cores than the others use.
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:THREAD_COUNT])
    if not (options.prepare or options.redraw):
        replace_marked_text("machine", describe_machine())
    failures: list[str] = []
    for name in options.suites or SUITES:
        if not options.redraw:
            failures += measure_suite(name, options)
        if not options.prepare:
            publish_results(name)
    sys.exit("\n".join(failures) or None)


if __name__ == "__main__":
    main()
