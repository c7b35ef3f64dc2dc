"""The suites of docs/performance-features.md."""

from dataclasses import replace
from functools import partial

from peerbench.datasets import feature_cases
from peerbench.harness import build
from peerbench.harness.implementation import BAGSTACK, RANGER, Implementation, use_python_worker
from peerbench.harness.protocol import WorkloadRecords
from peerbench.harness.suite import Suite
from peerbench.harness.workload import Workload
from peerbench.reporting.markdown import (
    Column,
    make_ratio_column,
    make_speedup_column,
    make_time_column,
    measure_seconds,
)
from peerbench.suites import forest_workloads


def define_command_implementation(name: str, model_kind: str) -> Implementation:
    return Implementation(
        model_kind, partial(build.build_command_worker, "features", name, model_kind), ("test",)
    )


def make_forest_workloads(task: str, *names: str, min_samples_leaf: int = 1) -> list[Workload]:
    return [
        replace(
            forest_workloads.get_forest_workload(name), task=task, min_samples_leaf=min_samples_leaf
        )
        for name in names
    ]


def make_tree_workloads(task: str, max_features: dict[str, int]) -> list[Workload]:
    return [Workload(name, name, max_features[name], None, task=task) for name in max_features]


def define_importance_suite() -> Suite:
    names = ("breast cancer", "letter", "shuttle", "diamonds", "Friedman 1, a third", "pixels")
    bagstack, peer = (
        BAGSTACK.with_steps("fit", "explain"),
        replace(RANGER, time_budget=30).with_steps("explain"),
    )

    def measure_with_fit(records: WorkloadRecords) -> float:
        return measure_seconds(bagstack, "fit")(records) + measure_seconds(bagstack, "explain")(
            records
        )

    columns = [
        make_ratio_column(
            "ranger ÷ bagstack, alone",
            measure_seconds(peer, "alone"),
            measure_seconds(bagstack, "explain"),
        ),
        make_ratio_column("with the fit", measure_seconds(peer, "explain"), measure_with_fit),
        make_time_column(bagstack, "explain", "bagstack, alone"),
        make_time_column(peer, "alone", "ranger, alone"),
        make_time_column(peer, "explain", "ranger, with the fit"),
    ]
    return Suite(
        make_forest_workloads("importance", *names), [bagstack, peer], {"importance": columns}
    )


def define_quantile_suite() -> Suite:
    workloads = make_forest_workloads("quantiles", "diamonds", "Friedman 1, a third")
    workloads.append(Workload("1,000 rows", "1,000 rows", 3, 500, task="quantiles"))
    workloads += [
        replace(workload, name=f"{workload.name}, leaves of 5", min_samples_leaf=5)
        for workload in workloads
    ]
    columns = [
        make_speedup_column(BAGSTACK, RANGER, "predict"),
        make_speedup_column(BAGSTACK, RANGER, "fit", "to fit"),
    ]
    columns += [
        make_time_column(implementation, "predict", with_score=True)
        for implementation in (BAGSTACK, RANGER)
    ]
    return Suite(workloads, [BAGSTACK, replace(RANGER, time_budget=5)], {"quantiles": columns})


def define_pruning_suite() -> Suite:
    column_counts = {
        "breast cancer": 30,
        "letter": 16,
        "1,000 rows": 10,
        "10,000 rows": 10,
        "diamonds": 9,
    }
    bagstack = BAGSTACK.with_steps("explain")
    peer = Implementation(
        "scikit-learn", use_python_worker("features", "PruningPath"), ("explain",), time_budget=3
    )
    columns = [
        make_speedup_column(bagstack, peer, "explain"),
        make_time_column(bagstack, "explain"),
        make_time_column(peer, "explain"),
    ]
    return Suite(
        make_tree_workloads("pruning", column_counts), [bagstack, peer], {"pruning": columns}
    )


def define_absolute_error_suite() -> Suite:
    workloads = make_tree_workloads("absolute", {"1,000 rows": 10, "diamonds": 9, "Friedman 1": 10})
    workloads += [Workload("diamonds, 10 trees", "diamonds", 9, 10, task="absolute")]
    workloads += [Workload("Friedman 1, 10 trees", "Friedman 1", 3, 10, task="absolute")]
    peer = Implementation(
        "scikit-learn", use_python_worker("features", "AbsoluteError"), time_budget=5
    )
    columns = [make_speedup_column(BAGSTACK, peer, "fit")]
    columns += [
        make_time_column(implementation, "fit", with_score=True)
        for implementation in (BAGSTACK, peer)
    ]
    return Suite(workloads, [BAGSTACK, peer], {"absolute": columns})


def define_dependence_suite() -> Suite:
    workloads = make_forest_workloads(
        "dependence", "breast cancer", "letter", "diamonds", "Friedman 1, a third"
    )
    bagstack = BAGSTACK.with_steps("fit", "explain")
    brute = Implementation(
        "brute", use_python_worker("features", "BruteDependence"), bagstack.steps
    )
    recursion = replace(
        brute,
        name="recursion",
        build_command=use_python_worker("features", "RecursiveDependence"),
        supports=lambda workload: workload.dataset in ("diamonds", "Friedman 1"),
    )
    columns = [make_speedup_column(bagstack, peer, "explain") for peer in (brute, recursion)]
    columns += [
        make_time_column(implementation, "explain")
        for implementation in (bagstack, brute, recursion)
    ]
    return Suite(workloads, [bagstack, brute, recursion], {"dependence": columns})


def make_reported_column(
    implementation: Implementation, key: str, title: str, format_spec: str
) -> Column:
    return Column(title, lambda records: format(records[implementation.name][key][0], format_spec))


def define_coverage_suite() -> Suite:
    models = [
        define_command_implementation("Coverage", model_kind)
        for model_kind in ("stack", "forest", "tree")
    ]
    columns = [make_reported_column(model, "all", model.name, ".1%") for model in models]
    columns += [
        make_reported_column(models[0], "narrow", "stack, narrowest fifth", ".1%"),
        make_reported_column(models[0], "wide", "widest fifth", ".1%"),
        make_reported_column(models[0], "widths", "their ratio of widths", ".1f"),
    ]
    workloads = [
        Workload(name, f"file: {name}", 0, None) for name in feature_cases.COVERAGE_DATASETS
    ]
    return Suite(workloads, models, {"coverage": columns}, round_count=1)


def define_cardinality_suite() -> Suite:
    models, columns = (
        [
            define_command_implementation("HighCardinality", model_kind)
            for model_kind in ("forest", "stack")
        ],
        [],
    )
    for model in models:
        columns += [
            make_reported_column(model, "baseline", model.name, ".1f"),
            make_reported_column(model, "noise", "with noise", "+.1f"),
            make_reported_column(model, "signal", "with signal", "+.1f"),
            make_reported_column(model, "numeric", "as a number", "+.1f"),
        ]
    workloads = [
        Workload(name, f"file: {name}", 0, None) for name in feature_cases.CARDINALITY_CASES
    ]
    return Suite(workloads, models, {"levels": columns}, round_count=1)


SUITES = {
    "importance": define_importance_suite(),
    "quantiles": define_quantile_suite(),
    "pruning": define_pruning_suite(),
    "absolute": define_absolute_error_suite(),
    "dependence": define_dependence_suite(),
    "coverage": define_coverage_suite(),
    "levels": define_cardinality_suite(),
}
