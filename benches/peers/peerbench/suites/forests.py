"""The suites of docs/performance.md."""

from collections.abc import Callable
from dataclasses import replace
from math import log2

from peerbench.harness.implementation import (
    AVX2,
    BAGSTACK,
    COMMAND,
    LINFA,
    LOADED,
    ONEDAL,
    ONEDAL_AVX2,
    ONEDAL_AVX512,
    ONNX,
    POLARS,
    PORTABLE,
    QUANTIZED,
    RANGER,
    RESEEDED,
    SCIKIT_LEARN,
    SMARTCORE,
    TL2CGEN,
    TWO_PROCESSES,
    YGGDRASIL,
    Implementation,
)
from peerbench.harness.protocol import WorkloadRecords
from peerbench.harness.suite import Suite
from peerbench.harness.workload import Workload
from peerbench.reporting.markdown import (
    Column,
    format_number,
    make_ratio_column,
    make_size_column,
    make_speedup_column,
    make_time_column,
    measure_field,
    measure_seconds,
)
from peerbench.suites import forest_workloads


def define_forest_suite() -> Suite:
    trainers = [BAGSTACK, ONEDAL, SCIKIT_LEARN, YGGDRASIL, RANGER, SMARTCORE, LINFA]
    implementations = [*trainers, ONNX, TL2CGEN]

    def make_columns(step: str, implementations: list[Implementation]) -> list[Column]:
        times = [
            make_time_column(implementation, step, with_score=True)
            for implementation in implementations
        ]
        return [make_speedup_column(BAGSTACK, ONEDAL, step), *times]

    tables = {
        "fit": make_columns("fit", trainers),
        "predict": make_columns("predict", implementations),
    }
    return Suite(forest_workloads.FORESTS, implementations, tables)


def make_best_peer_columns(step: str, peers: list[Implementation]) -> list[Column]:
    def measure_best_peer(records: WorkloadRecords) -> float:
        return min(measure_seconds(peer, step)(records) for peer in peers)

    times = [
        make_time_column(implementation, step, with_score=True)
        for implementation in (BAGSTACK, *peers)
    ]
    return [
        make_ratio_column(
            "the faster peer ÷ bagstack", measure_best_peer, measure_seconds(BAGSTACK, step)
        ),
        *times,
    ]


def define_one_row_suite() -> Suite:
    peers = [ONNX.with_steps("predict_rows").with_one_thread(), ONNX.with_steps("predict_rows")]
    implementations = [BAGSTACK.with_steps("fit", "predict_rows"), *peers]
    return Suite(
        forest_workloads.ONE_ROW,
        implementations,
        {"row": make_best_peer_columns("predict_rows", peers)},
    )


def define_shallow_suite() -> Suite:
    peers = [TL2CGEN, QUANTIZED]
    tables = {"shallow": make_best_peer_columns("predict", peers)}
    return Suite(forest_workloads.SHALLOW, [BAGSTACK, *peers], tables)


def define_thread_suite() -> Suite:
    """A ratio near 2 needs many rounds to be distinguished from timing noise."""
    two_threads, two_processes = (
        replace(implementation, time_budget=60) for implementation in (BAGSTACK, TWO_PROCESSES)
    )
    one_thread, columns = two_threads.with_one_thread(), []
    for step in two_threads.steps:
        columns += [
            make_time_column(one_thread, step, f"{step}, 1 thread"),
            make_time_column(two_threads, step, "2 threads"),
        ]
        columns += [
            make_speedup_column(two_threads, one_thread, step, "ratio"),
            make_speedup_column(two_processes, one_thread, step, two_processes.name),
        ]
    workloads = [*forest_workloads.FORESTS, forest_workloads.ONE_TREE]
    return Suite(
        workloads, [two_threads, one_thread, two_processes], {"threads": columns}, round_count=21
    )


def define_footprint_suite() -> Suite:
    def make_comparison_columns(key: str, title: str) -> list[Column]:
        return [
            make_size_column(BAGSTACK, key, f"{title}, bagstack"),
            make_size_column(SCIKIT_LEARN, key),
            make_ratio_column(
                "ratio", measure_field(SCIKIT_LEARN, key), measure_field(BAGSTACK, key)
            ),
        ]

    implementations = [
        implementation.with_steps("fit", "save") for implementation in (BAGSTACK, SCIKIT_LEARN)
    ]
    memory = make_comparison_columns("peak", "peak") + make_comparison_columns("growth", "growth")
    tables = {"file": make_comparison_columns("file", "file"), "memory": memory}
    return Suite(
        forest_workloads.FORESTS, implementations, tables, round_count=1, restart_workers=True
    )


def define_simd_suite() -> Suite:
    steps = ("fit", "predict", "scores", "save")
    builds = [
        replace(variant, steps=steps, time_budget=2) for variant in (BAGSTACK, AVX2, PORTABLE)
    ]
    implementations = [*builds, ONEDAL_AVX2, ONEDAL_AVX512]

    def make_hash_column(key: str) -> Column:
        def format_cell(records: WorkloadRecords) -> str:
            hashes = {records[variant.name][key] for variant in builds}
            return f"`{hashes.pop()[:8]}` on all three" if len(hashes) == 1 else "they differ"

        return Column(key, format_cell)

    def make_columns(step: str) -> list[Column]:
        ratios = [
            make_speedup_column(AVX2, ONEDAL_AVX2, step, "oneDAL ÷ bagstack, AVX2"),
            make_speedup_column(BAGSTACK, ONEDAL_AVX512, step, "oneDAL ÷ bagstack, AVX-512"),
        ]
        return ratios + [
            make_time_column(implementation, step) for implementation in implementations
        ]

    tables = {
        "simd-fit": [*make_columns("fit"), make_hash_column("model hash")],
        "simd-predict": [*make_columns("predict"), make_hash_column("scores hash")],
    }
    return Suite(forest_workloads.FORESTS, implementations, tables, round_count=3)


def define_scaling_suite(
    name: str, workloads: list[Workload], extra_columns: list[Column]
) -> Suite:
    library = replace(BAGSTACK, steps=("fit", "predict", "save", "load"), time_budget=2)
    library_columns = [
        make_time_column(library, step, step, with_score=step == "fit") for step in library.steps
    ]
    library_columns += [
        make_size_column(library, "file", "file"),
        make_size_column(library, "growth", "fit's memory"),
    ]
    command_columns = [
        make_time_column(COMMAND, "fit", "`fit`", with_score=True),
        make_time_column(COMMAND, "predict", "`predict`"),
        make_time_column(COMMAND, "read", "reading"),
        make_time_column(POLARS, "read"),
        make_ratio_column(
            "reading ÷ Polars",
            measure_seconds(COMMAND, "read"),
            measure_seconds(POLARS, "read"),
            False,
        ),
    ]
    tables = {
        f"{name}-library": library_columns + extra_columns,
        f"{name}-command": command_columns,
    }
    command, polars = (
        replace(implementation, time_budget=10) for implementation in (COMMAND, POLARS)
    )
    return Suite(workloads, [library, command, polars], tables, round_count=3, restart_workers=True)


def define_size_suite() -> Suite:
    def make_normalized_column(
        title: str, measure: Callable[[WorkloadRecords], float], get_divisor: Callable[[int], float]
    ) -> Column:
        def format_cell(records: WorkloadRecords) -> str:
            return format_number(
                measure(records) / get_divisor(4 * records[BAGSTACK.name]["test rows"])
            )

        return Column(title, format_cell)

    growth = [
        make_normalized_column(
            "fit, ns ÷ n log₂ n", measure_seconds(BAGSTACK, "fit"), lambda n: 1e-9 * n * log2(n)
        ),
        make_normalized_column("memory, bytes ÷ n", measure_field(BAGSTACK, "growth"), lambda n: n),
    ]
    return define_scaling_suite("sizes", forest_workloads.SIZES, growth)


def define_default_stack_suite() -> Suite:
    columns = [
        make_time_column(COMMAND, "fit", "`bagstack fit`"),
        make_time_column(LOADED, "predict_rows", "one row", with_score=True),
    ]
    implementations = [COMMAND.with_steps("fit"), LOADED.with_steps("fit", "predict_rows")]
    return Suite(forest_workloads.DEFAULTS, implementations, {"defaults": columns})


def define_agreement_suite() -> Suite:
    def make_difference_column(implementation: Implementation, half: int, title: str) -> Column:
        def format_cell(records: WorkloadRecords) -> str:
            record = records[implementation.name]
            largest, fraction = (
                record["largest difference"][half],
                record["fraction that differs"][half],
            )
            return f"{largest:.1e} ({fraction:.2%})"

        return Column(title, format_cell)

    columns = [
        make_difference_column(BAGSTACK, 0, "bagstack, training rows"),
        make_difference_column(BAGSTACK, 1, "bagstack, new rows"),
        make_difference_column(RESEEDED, 0, "another seed, training rows"),
        make_difference_column(RESEEDED, 1, "another seed, new rows"),
    ]
    implementations = [SCIKIT_LEARN, BAGSTACK, RESEEDED]
    return Suite(
        forest_workloads.AGREEMENT,
        implementations,
        {"agreement": columns},
        round_count=1,
        compare_predictions=True,
    )


SUITES = {
    "forests": define_forest_suite(),
    "row": define_one_row_suite(),
    "shallow": define_shallow_suite(),
    "threads": define_thread_suite(),
    "footprint": define_footprint_suite(),
    "simd": define_simd_suite(),
    "sizes": define_size_suite(),
    "shapes": define_scaling_suite("shapes", forest_workloads.SHAPES, []),
    "defaults": define_default_stack_suite(),
    "agreement": define_agreement_suite(),
}
