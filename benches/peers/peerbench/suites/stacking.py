"""The suites of docs/performance-stacking.md."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from peerbench.datasets import artifacts, public, synthetic
from peerbench.harness import build
from peerbench.harness.implementation import BAGSTACK, Implementation, use_python_worker
from peerbench.harness.protocol import WorkloadRecords
from peerbench.harness.suite import Suite
from peerbench.harness.workload import Workload
from peerbench.reporting.markdown import (
    Column,
    Measurement,
    format_duration,
    make_ratio_column,
    make_time_column,
    measure_seconds,
)


def use_command_worker(name: str) -> Callable[[], list[str]]:
    return partial(build.build_command_worker, "stacking", name)


COMMAND = Implementation(
    "command", use_command_worker("StackCommand"), ("fit",), prepare=artifacts.write_csv_files
)
LEAVE_ONE_OUT = replace(BAGSTACK, steps=("fit", "held_out"), time_budget=2)


def make_cost_in_fits_column(bagstack: Implementation, title: str) -> Column:
    return make_ratio_column(
        title,
        measure_seconds(bagstack, "held_out"),
        measure_seconds(bagstack, "fit"),
        with_mean=False,
    )


def define_tree_suite() -> Suite:
    workloads = [
        Workload(
            f"{name}, leaves of {leaf_size}",
            name,
            10,
            None,
            min_samples_leaf=leaf_size,
            task="tree",
        )
        for name in synthetic.TREE_DATASETS
        for leaf_size in (1, 5)
    ]
    sampled_refits = Implementation(
        "scikit-learn",
        use_python_worker("stacking", "LeaveOneOutRefits"),
        ("refits",),
        time_budget=0.5,
    )
    all_refits = Implementation(
        "scikit-learn, in full",
        use_python_worker("stacking", "LeaveOneOutRefits"),
        ("held_out",),
        supports=lambda workload: (
            workload.dataset.startswith("2,000") and workload.min_samples_leaf == 5
        ),
    )

    def estimate_all_refits(records: WorkloadRecords) -> float:
        return measure_seconds(sampled_refits, "refits")(records) / float(
            records[sampled_refits.name]["fraction"][0]
        )

    def measure_peer(records: WorkloadRecords) -> float:
        return (
            measure_seconds(all_refits, "held_out")(records)
            if all_refits.name in records
            else estimate_all_refits(records)
        )

    columns = [
        make_ratio_column(
            "scikit-learn ÷ bagstack",
            measure_peer,
            measure_seconds(LEAVE_ONE_OUT, "held_out"),
            False,
        ),
        make_cost_in_fits_column(LEAVE_ONE_OUT, "in fits"),
        make_time_column(LEAVE_ONE_OUT, "fit", "one fit"),
        make_time_column(LEAVE_ONE_OUT, "held_out", with_score=True),
        make_time_column(COMMAND, "fit"),
        Column(
            "scikit-learn, estimated", lambda records: format_duration(estimate_all_refits(records))
        ),
        make_time_column(all_refits, "held_out", with_score=True),
    ]
    return Suite(
        workloads, [LEAVE_ONE_OUT, COMMAND, sampled_refits, all_refits], {"tree-held-out": columns}
    )


def define_ridge_suite() -> Suite:
    workloads = [Workload(name, name, 0, None, task="ridge") for name in synthetic.RIDGE_DATASETS]
    peer = Implementation("`RidgeCV`", use_python_worker("stacking", "RidgeCv"), ("held_out",))
    columns = [
        make_cost_in_fits_column(LEAVE_ONE_OUT, "in fits"),
        make_time_column(LEAVE_ONE_OUT, "fit", "one fit"),
        make_time_column(LEAVE_ONE_OUT, "held_out", with_score=True),
        make_time_column(COMMAND, "fit"),
        make_time_column(peer, "held_out", with_score=True),
    ]
    return Suite(workloads, [LEAVE_ONE_OUT, COMMAND, peer], {"ridge-held-out": columns})


def define_stack_suite() -> Suite:
    workloads = [Workload(name, name, 10, 100, task="stack") for name in synthetic.STACK_DATASETS]
    peer = Implementation("`StackingRegressor`", use_python_worker("stacking", "StackingRegressor"))
    columns = [
        make_ratio_column(
            "scikit-learn ÷ bagstack",
            measure_seconds(peer, "fit"),
            measure_seconds(BAGSTACK, "fit"),
            False,
        ),
        make_ratio_column(
            "scikit-learn ÷ command",
            measure_seconds(peer, "fit"),
            measure_seconds(COMMAND, "fit"),
            False,
        ),
        make_time_column(BAGSTACK, "fit", with_score=True),
        make_time_column(COMMAND, "fit"),
        make_time_column(peer, "fit", with_score=True),
    ]
    return Suite(workloads, [BAGSTACK, COMMAND, peer], {"stack": columns})


def define_solver_suite() -> Suite:
    workloads = [Workload(name, name, 0, None, task="solver") for name in synthetic.SOLVER_DATASETS]
    peers = [
        Implementation("quadprog", use_python_worker("stacking", "Quadprog")),
        Implementation("Clarabel", use_python_worker("stacking", "Clarabel")),
    ]

    def measure_best_peer(records: WorkloadRecords) -> float:
        return min(measure_seconds(peer, "fit")(records) for peer in peers)

    def make_excess_loss_column(peer: Implementation) -> Column:
        def format_cell(records: WorkloadRecords) -> str:
            our_loss, peer_loss = (
                1 - records[implementation.name]["score"] for implementation in (BAGSTACK, peer)
            )
            return f"{peer_loss / our_loss - 1:.0e}"

        return Column(f"excess loss, {peer.name}", format_cell)

    columns = [
        make_ratio_column(
            "the faster peer ÷ bagstack", measure_best_peer, measure_seconds(BAGSTACK, "fit"), False
        )
    ]
    columns += [
        make_time_column(implementation, "fit") for implementation in (BAGSTACK, *peers, COMMAND)
    ]
    columns += map(make_excess_loss_column, peers)
    return Suite(workloads, [BAGSTACK, *peers, COMMAND], {"solver": columns})


def define_test_loss_suite(marker: str, datasets: list[public.PublicDataset]) -> Suite:
    steps = ("fit", "test")
    bagstack = Implementation("default stack", use_command_worker("DefaultStack"), steps)
    forest = Implementation("forest", use_python_worker("stacking", "DefaultForest"), steps)
    boosting = Implementation("boosting", use_python_worker("stacking", "Boosting"), steps)

    def measure_loss(implementation: Implementation) -> Measurement:
        return lambda records: float(records[implementation.name]["loss"][0])

    columns = [
        make_ratio_column("stack ÷ forest", measure_loss(bagstack), measure_loss(forest)),
        make_ratio_column("boosting ÷ forest", measure_loss(boosting), measure_loss(forest)),
        Column("the forest's loss", lambda records: f"{measure_loss(forest)(records):.4g}"),
        make_time_column(bagstack, "fit", "command"),
        make_time_column(forest, "fit"),
        make_time_column(boosting, "fit"),
    ]
    workloads = [Workload(dataset.name, dataset.name, 0, None) for dataset in datasets]
    return Suite(workloads, [bagstack, forest, boosting], {marker: columns}, round_count=1)


SUITES = {
    "tree-held-out": define_tree_suite(),
    "ridge-held-out": define_ridge_suite(),
    "stack": define_stack_suite(),
    "solver": define_solver_suite(),
    "loss-choosing": define_test_loss_suite("loss-choosing", public.SELECTION_DATASETS),
    "loss-confirming": define_test_loss_suite("loss-confirming", public.VALIDATION_DATASETS),
}
