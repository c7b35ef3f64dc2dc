"""The datasets of the interval coverage and category cardinality suites."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from peerbench.datasets import store, synthetic
from peerbench.datasets.dataset import Dataset
from peerbench.datasets.public import define_regression

COVERAGE_DATASETS = {
    dataset.name: dataset
    for dataset in [
        define_regression("ggplot2", "diamonds", "price"),
        define_regression("AER", "CPS1988", "wage"),
        define_regression("AER", "CPSSW8", "earnings"),
        define_regression("modeldata", "deliveries", "time_to_delivery"),
        define_regression("modeldata", "hotel_rates", "avg_price_per_room"),
        define_regression("openintro", "loans_full_schema", "annual_income", "emp_title"),
    ]
}


@dataclass(frozen=True)
class CardinalityCase:
    load_dataset: Callable[[], Dataset]
    signal_column: int
    """The column that is recoded as categories."""
    weighted: bool = False
    skewed: bool = False
    """The noise column's categories have Zipf frequencies instead of equal ones."""


def make_friedman_loader(class_count: int = 0) -> Callable[[], Dataset]:
    return partial(synthetic.generate_friedman, 20_000, class_count=class_count)


def generate_four_columns(class_count: int) -> Dataset:
    """For classification, the last of four columns determines 80% of the labels."""
    rng = np.random.default_rng(0)
    x = rng.random((20_000, 4))
    y = x @ [1, 0.7, 0, 0.7] + rng.random(len(x))
    if class_count:
        y = np.floor(class_count * np.where(rng.random(len(x)) < 0.8, x[:, 3], rng.random(len(x))))
    return Dataset(x, y, x, y, class_count)


CARDINALITY_CASES = {
    "4 columns": CardinalityCase(partial(generate_four_columns, 0), 3),
    "4 columns, 5 classes": CardinalityCase(partial(generate_four_columns, 5), 3),
    "4 columns, 5 classes, weighted": CardinalityCase(
        partial(generate_four_columns, 5), 3, weighted=True
    ),
    "Friedman 1": CardinalityCase(make_friedman_loader(), 3),
    "Friedman 1, weighted": CardinalityCase(make_friedman_loader(), 3, weighted=True),
    "Friedman 1, skewed categories": CardinalityCase(make_friedman_loader(), 3, skewed=True),
    "2 classes": CardinalityCase(make_friedman_loader(2), 3),
    "2 classes, weighted": CardinalityCase(make_friedman_loader(2), 3, weighted=True),
    "10 classes": CardinalityCase(make_friedman_loader(10), 3),
    "diamonds": CardinalityCase(store.LOADERS["diamonds"], 3),
    "letter, weighted": CardinalityCase(store.LOADERS["letter"], 12, weighted=True),
}
