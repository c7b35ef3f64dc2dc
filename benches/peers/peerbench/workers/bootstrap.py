"""The Python workers of the bootstrap suites."""

import json
import subprocess
import sys
from typing import Any

import numpy as np

from peerbench.datasets import bootstrap_cases
from peerbench.harness.workload import Job
from peerbench.workers.serve import serve

BATCH_VALUE_COUNT = 50_000
"""SciPy is fastest with batches that stay in cache. By default it holds all resamples at once."""


def compute_correlation(x: Any, y: Any, axis: int) -> Any:
    """From raw sums, which is faster than centring or `scipy.stats.pearsonr`."""
    n, a, b = x.shape[axis], x.sum(axis), y.sum(axis)
    scatter_product = (np.vecdot(x, x) - a * a / n) * (np.vecdot(y, y) - b * b / n)
    return (np.vecdot(x, y) - a * b / n) / np.sqrt(scatter_product)


def run_scipy_bootstrap(case: bootstrap_cases.Case, data: Any, statistic: Any, paired: bool) -> Any:
    from scipy.stats import bootstrap

    low, high = bootstrap(
        data,
        statistic,
        n_resamples=case.replicate_count,
        batch=max(1, BATCH_VALUE_COUNT // len(data[0])),
        paired=paired,
        method=case.method,
        rng=0,
    ).confidence_interval
    return {"low": low, "high": high}


class InMemoryWorker:
    def __init__(self, job: Job) -> None:
        self.case = bootstrap_cases.read_case(job)
        self.x, self.y = np.fromfile(self.case.data_path, "<f8").reshape(2, -1)


class SciPy(InMemoryWorker):
    def __init__(self, job: Job) -> None:
        import scipy.stats  # noqa: F401  (so that no timed call imports it)

        super().__init__(job)

    def fit(self) -> Any:
        if self.case.statistic == "correlation":
            return run_scipy_bootstrap(
                self.case, (self.x, self.y), compute_correlation, paired=True
            )
        statistic = np.median if self.case.statistic == "median" else np.mean
        return run_scipy_bootstrap(self.case, (self.x,), statistic, paired=False)


class Arch(InMemoryWorker):
    def __init__(self, job: Job) -> None:
        from arch import bootstrap

        super().__init__(job)
        self.block_classes = {
            "moving blocks": bootstrap.MovingBlockBootstrap,
            "circular blocks": bootstrap.CircularBlockBootstrap,
            "stationary blocks": bootstrap.StationaryBootstrap,
        }
        self.ordinary = bootstrap.IIDBootstrap

    def fit(self) -> dict[str, float]:
        if block_class := self.block_classes.get(self.case.scheme):
            scheme = block_class(self.case.block_length, self.x, seed=0)
        else:
            scheme = self.ordinary(self.x, seed=0)
        [low], [high] = scheme.conf_int(np.mean, self.case.replicate_count, "percentile")
        return {"low": low, "high": high}


class Script:
    """The pandas and SciPy equivalent of the command. Starting Python is not timed."""

    def __init__(self, job: Job) -> None:
        import pandas
        import scipy.stats  # noqa: F401

        self.case, self.read_csv = bootstrap_cases.read_case(job), pandas.read_csv

    def fit(self) -> Any:
        rows = self.read_csv(self.case.data_path)
        if self.case.statistic == "mean":
            return run_scipy_bootstrap(
                self.case, (rows["revenue"].to_numpy(),), np.mean, paired=False
            )
        users = rows.groupby(["arm", "user"])["revenue"].agg(["sum", "size"])
        # SciPy cannot pair columns within each of two samples, so it draws the users' indices.
        sums, sizes = users["sum"].to_numpy(), users["size"].to_numpy()
        arms = users.index.get_level_values("arm")

        def compute_difference(*drawn: Any, axis: int) -> Any:
            arm_indices = (arm.astype(np.intp, copy=False) for arm in drawn)
            treated, control = (
                sums[indices].sum(axis) / sizes[indices].sum(axis) for indices in arm_indices
            )
            return treated - control

        samples = tuple(np.flatnonzero(arms == arm) for arm in (1, 0))
        return run_scipy_bootstrap(self.case, samples, compute_difference, paired=False)


class Command:
    def __init__(self, job: Job) -> None:
        case = bootstrap_cases.read_case(job)
        self.command = [sys.argv[2], "bootstrap", case.data_path, "--column", "revenue", "--json"]
        self.command += ["--method", case.method.lower()]
        if case.statistic == "A/B":
            self.command += ["--by", "arm", "--control", "0", "--group", "user"]

    def fit(self) -> dict[str, float]:
        result = json.loads(subprocess.check_output(self.command))
        return {"low": result["low"], "high": result["high"]}


if __name__ == "__main__":
    serve(globals()[sys.argv[1]])
