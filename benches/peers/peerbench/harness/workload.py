"""What an implementation is asked to run."""

from dataclasses import dataclass

THREAD_COUNT = 2


@dataclass(frozen=True)
class Workload:
    """A dataset and the settings of a forest, or of one tree on all rows without `tree_count`."""

    name: str
    dataset: str
    max_features: int = 0
    tree_count: int | None = None
    max_depth: int | None = None
    min_samples_leaf: int = 1
    use_entropy: bool = False
    category_counts: tuple[int, ...] = ()
    """The number of categories in each of the leading columns."""
    use_defaults: bool = False
    """The command chooses the model and all its settings."""
    task: str = ""
    """Empty for a forest; otherwise a task of the stacking or feature suites."""


@dataclass(frozen=True)
class Job(Workload):
    """A workload as a worker receives it."""

    data_directory: str = ""
    column_count: int = 0
    class_count: int = 0
    thread_count: int = THREAD_COUNT
    model_path: str = ""
    """The file that the model is saved to or loaded from."""
    output_path: str = ""
    """The file that predictions are written to."""
