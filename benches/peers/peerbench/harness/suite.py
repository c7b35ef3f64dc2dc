"""A group of benchmarks that is selected by one name on the command line."""

from dataclasses import dataclass

from peerbench.harness.implementation import Implementation
from peerbench.harness.workload import Workload
from peerbench.reporting.markdown import Column


@dataclass(frozen=True)
class Suite:
    workloads: list[Workload]
    implementations: list[Implementation]
    tables: dict[str, list[Column]]
    """The columns of each result table, by the name of its marker in the documentation."""
    round_count: int = 5
    restart_workers: bool = False
    """Starts new processes for each workload, which memory measurements need."""
    compare_predictions: bool = False
    """Compares all predictions with those of the first implementation."""
