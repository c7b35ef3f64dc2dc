"""The suites of docs/performance-bootstrap.md."""

from collections.abc import Callable

from peerbench.datasets import bootstrap_cases
from peerbench.datasets.bootstrap_cases import CASES, MAX_VALUE_COUNT, Case
from peerbench.harness import build
from peerbench.harness.build import NATIVE_DIRECTORY
from peerbench.harness.implementation import Implementation
from peerbench.harness.protocol import WorkloadRecords
from peerbench.harness.suite import Suite
from peerbench.harness.workload import Workload
from peerbench.reporting.markdown import (
    Column,
    make_ratio_column,
    make_size_column,
    make_time_column,
    measure_seconds,
)


def make_peer_command(name: str) -> list[str]:
    """By default glibc unmaps NumPy's freed temporaries, which can triple a peer's time."""
    return [
        "env",
        "MALLOC_MMAP_MAX_=0",
        f"MALLOC_TRIM_THRESHOLD_={2**32}",
        *build.make_python_command("bootstrap", name),
    ]


def define_implementation(
    name: str,
    build_command: Callable[[], list[str]],
    supports: Callable[[Case], bool] = lambda _: True,
) -> Implementation:
    return Implementation(
        name,
        build_command,
        steps=("fit",),
        time_budget=2,
        supports=lambda workload: supports(CASES[workload.name]),
        prepare=bootstrap_cases.write_case,
    )


BAGSTACK = define_implementation("bagstack", build.build_bootstrap_worker)
COMMAND = define_implementation(
    "command", lambda: build.build_command_worker("bootstrap", "Command")
)
SCRIPT = define_implementation("pandas and SciPy", lambda: make_peer_command("Script"))
# SciPy's jackknife is quadratic, which would take days at the largest size.
SCIPY = define_implementation(
    "SciPy",
    lambda: make_peer_command("SciPy"),
    lambda case: case.value_count < MAX_VALUE_COUNT or case.method != "BCa",
)
ARCH = define_implementation(
    "arch",
    lambda: make_peer_command("Arch"),
    lambda case: case == Case() or "blocks" in case.scheme,
)
BOOT = define_implementation(
    "boot",
    lambda: ["Rscript", str(NATIVE_DIRECTORY / "r/boot.R")],
    lambda case: case.scheme in ("ordinary", "stratified", "balanced", "parametric"),
)


def make_interval_column(implementation: Implementation) -> Column:
    def format_cell(records: WorkloadRecords) -> str:
        return " to ".join(f"{records[implementation.name][end][0]:.4f}" for end in ("low", "high"))

    return Column(f"interval, {implementation.name}", format_cell)


def select_workloads(predicate: Callable[[str, Case], bool]) -> list[Workload]:
    return [Workload(name, "", 0, None) for name, case in CASES.items() if predicate(name, case)]


def make_comparison_columns(subject: Implementation, peer: Implementation) -> list[Column]:
    speedup = make_ratio_column(
        f"{peer.name} ÷ {subject.name}",
        measure_seconds(peer, "fit"),
        measure_seconds(subject, "fit"),
        False,
    )
    return [
        speedup,
        make_time_column(subject, "fit"),
        make_time_column(peer, "fit"),
        make_interval_column(subject),
        make_interval_column(peer),
    ]


def define_statistic_suite() -> Suite:
    columns = [
        *make_comparison_columns(BAGSTACK, SCIPY),
        make_size_column(BAGSTACK, "growth", "bagstack's memory"),
    ]
    workloads = select_workloads(lambda name, _: " values, " in name)
    return Suite(workloads, [BAGSTACK, SCIPY], {"bootstrap": columns}, restart_workers=True)


def define_scheme_suite() -> Suite:
    implementations = [BAGSTACK, ARCH, BOOT]
    columns = [
        *(make_time_column(implementation, "fit") for implementation in implementations),
        *map(make_interval_column, implementations),
    ]
    workloads = select_workloads(lambda name, case: name.startswith(case.scheme))
    return Suite(workloads, implementations, {"bootstrap-schemes": columns})


def define_command_suite() -> Suite:
    workloads = select_workloads(lambda _, case: case.scheme == "file")
    return Suite(
        workloads,
        [COMMAND, SCRIPT],
        {"bootstrap-command": make_comparison_columns(COMMAND, SCRIPT)},
    )


SUITES = {
    "bootstrap": define_statistic_suite(),
    "bootstrap-schemes": define_scheme_suite(),
    "bootstrap-command": define_command_suite(),
}
