"""The data and settings of the bootstrap suites."""

import json
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np

from peerbench.harness.workload import Job


@dataclass(frozen=True)
class Case:
    statistic: str = "mean"
    method: str = "percentile"
    scheme: str = "ordinary"
    value_count: int = 10_000
    replicate_count: int = 9_999
    block_length: int = 20
    data_path: str = ""
    """A file of two columns of doubles, one after the other, or for the command a CSV file."""


def make_statistic_cases(value_count: int) -> dict[str, Case]:
    return {
        f"{value_count:,} values, {statistic}, {method}": Case(
            statistic, method, value_count=value_count
        )
        for statistic in ("mean", "median", "correlation", "closure")
        for method in ("percentile", "BCa")
    }


SCHEMES = (
    *("stratified", "clusters", "balanced", "m out of n", "subsamples", "Bayesian"),
    *("moving blocks", "circular blocks", "stationary blocks", "parametric"),
)
MAX_VALUE_COUNT = 10_000_000

CASES = {
    **make_statistic_cases(10_000),
    **make_statistic_cases(100),
    "10 million values, mean, 49 replicates": Case(value_count=MAX_VALUE_COUNT, replicate_count=49),
    "10 million values, median, 49 replicates": Case(
        "median", value_count=MAX_VALUE_COUNT, replicate_count=49
    ),
    "10 million values, mean, BCa": Case("mean", "BCa", value_count=MAX_VALUE_COUNT),
    "10 million values, median, BCa": Case("median", "BCa", value_count=MAX_VALUE_COUNT),
    "ordinary": Case(),
    "ordinary, studentized": Case(method="studentized"),
    **{scheme: Case(scheme=scheme) for scheme in SCHEMES},
    "mean of 10,000 rows": Case(method="BCa", scheme="file"),
    "A/B test of 1,000,000 visits by 100,000 users": Case(
        "A/B", scheme="file", value_count=1_000_000
    ),
}


def write_case(job: Job) -> Path:
    """Writes the job's data, and returns the path of a JSON file that describes its case."""
    case, case_path = CASES[job.name], Path(job.model_path).with_name("case.json")
    if case_path.exists():
        return case_path
    rng, data_path = np.random.default_rng(0), case_path.with_name("data")
    x = rng.lognormal(size=case.value_count)
    if case.scheme == "file":
        user = rng.integers(case.value_count // 10, size=case.value_count)
        rows = np.column_stack([user, user % 2, x])
        np.savetxt(data_path, rows, "%d,%d,%.2f", header="user,arm,revenue", comments="")
    else:
        np.stack([x, x + rng.lognormal(size=case.value_count)]).astype("<f8").tofile(data_path)
    case_path.write_text(json.dumps(asdict(replace(case, data_path=str(data_path)))))
    return case_path


def read_case(job: Job) -> Case:
    return Case(**json.loads(Path(job.model_path).read_text()))
