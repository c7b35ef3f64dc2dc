"""Generated tables with duplicates, groups and trends, each with fresh rows of the same process."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

TRAINING_ROWS = 2_000
FRESH_ROWS = 10_000
ROWS_PER_GROUP = 5


@dataclass(frozen=True)
class Split:
    """Tables with the target `y`."""

    training: Any
    fresh: Any
    """Rows of the kind that the label of `held_out` names."""
    fresh_shuffled: Any = None
    """Rows of the kind that `held_out_shuffled` describes."""
    flags: list[str] = field(default_factory=list)
    is_forecast: bool = False


def draw_rows(
    random: np.random.Generator,
    row_count: int,
    is_classification: bool,
    offset: NDArray[np.float64] | float = 0.0,
) -> Any:
    """A nonlinear signal in three of five columns, plus `offset` and unit noise."""
    x = random.random((row_count, 5))
    signal = 3 * np.sin(np.pi * x[:, 0] * x[:, 1]) + 2 * x[:, 2] - 2.5
    y = signal + offset + random.normal(size=row_count)
    frame = pd.DataFrame(x.round(5), columns=list("abcde"))
    return frame.assign(y=np.where(y > 0, "yes", "no") if is_classification else y.round(4))


def generate_duplicates(random: np.random.Generator, is_classification: bool) -> Split:
    rows = draw_rows(random, TRAINING_ROWS, is_classification)
    copies = rows.loc[rows.index.repeat(random.integers(1, 4, len(rows)))]
    return Split(copies, draw_rows(random, FRESH_ROWS, is_classification))


def generate_oversampled(random: np.random.Generator) -> Split:
    def draw_balanced(row_count: int) -> Any:
        rows = draw_rows(random, row_count, True, -1.8)
        rare, common = rows[rows["y"] == "yes"], rows[rows["y"] == "no"]
        return pd.concat([common, rare.iloc[random.integers(len(rare), size=len(common))]])

    return Split(draw_balanced(TRAINING_ROWS), draw_balanced(FRESH_ROWS))


def generate_groups(random: np.random.Generator, is_classification: bool) -> Split:
    """Each patient has an effect on the target, and a constant column that identifies them."""
    known_count, new_count = TRAINING_ROWS // ROWS_PER_GROUP, FRESH_ROWS // 2
    effects = 1.5 * random.normal(size=known_count + new_count)
    heights = random.random(known_count + new_count).round(5)
    identifiers = random.permutation(known_count + new_count)

    def draw_visits(patients: NDArray[np.int64]) -> Any:
        rows = draw_rows(random, len(patients), is_classification, effects[patients])
        return rows.assign(patient_id=identifiers[patients], height=heights[patients])

    known, new = np.arange(known_count), known_count + np.arange(new_count)
    training = draw_visits(known.repeat(ROWS_PER_GROUP))
    return Split(training, draw_visits(new.repeat(2)), draw_visits(known.repeat(20)))


def generate_series(random: np.random.Generator, slope: float, step_size: float) -> Split:
    """A drifting level. The fresh rows are one more of the six periods that the score uses."""
    row_count = TRAINING_ROWS + TRAINING_ROWS // 6
    level = np.cumsum(slope + step_size * random.normal(size=row_count))
    days = pd.date_range("2015-01-01", periods=row_count)

    def draw_series() -> Any:
        return draw_rows(random, row_count, False, level).assign(date=days)

    rows, other_rows = draw_series(), draw_series()
    training, later = rows[:TRAINING_ROWS], rows[TRAINING_ROWS:]
    return Split(training, later, other_rows[:TRAINING_ROWS], is_forecast=True)


def generate_counts(random: np.random.Generator) -> Split:
    def draw_discrete(row_count: int) -> Any:
        rows = draw_rows(random, row_count, True)
        return (rows[list("abc")] * 3).astype(int).assign(y=rows["y"])

    counts = draw_discrete(TRAINING_ROWS).value_counts().reset_index(name="n")
    return Split(counts, draw_discrete(FRESH_ROWS), flags=["--weight", "n"])


GENERATORS: dict[str, Callable[[np.random.Generator], Split]] = {
    "duplicates, regression": lambda random: generate_duplicates(random, False),
    "duplicates, classification": lambda random: generate_duplicates(random, True),
    "an oversampled class": generate_oversampled,
    "aggregated counts": generate_counts,
    "groups, regression": lambda random: generate_groups(random, False),
    "groups, classification": lambda random: generate_groups(random, True),
    "a linear trend": lambda random: generate_series(random, 0.002, 0.0),
    "a random walk": lambda random: generate_series(random, 0.0, 0.04),
}
