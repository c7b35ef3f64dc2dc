"""Generated datasets of a given size and shape."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from peerbench.datasets.dataset import TRAINING_FRACTION, Array, Dataset


def generate_friedman(
    row_count: int = 100_000,
    column_count: int = 10,
    class_count: int = 0,
    transform: Callable[[Array], Array] = lambda x: x,
) -> Dataset:
    """Friedman 1 with `row_count` training rows. Classes, if any, are equal bins of the target."""
    from sklearn.datasets import make_friedman1

    x, y = make_friedman1(
        round(row_count / TRAINING_FRACTION), column_count, noise=1.0, random_state=0
    )
    x = transform(x).round(8)
    y = y.argsort().argsort() * class_count // len(y) if class_count else y.round(8)
    return Dataset(x[:row_count], y[:row_count], x[row_count:], y[row_count:], class_count)


def with_missing(x: Array) -> Array:
    return np.where(np.random.default_rng(1).random(x.shape) < 0.3, np.nan, x)


def with_categories(x: Array) -> Array:
    """Bins the leading columns into categories with randomly permuted codes."""
    for column, category_count in enumerate(CATEGORY_COUNTS):
        codes = np.random.default_rng(column).permutation(category_count)
        x[:, column] = codes[(x[:, column] * category_count).astype(int)]
    return x


def generate_weighted() -> Dataset:
    dataset = generate_friedman()
    weights = np.random.default_rng(1).lognormal(size=len(dataset.y_train))
    return replace(dataset, weights=weights.round(8))


def generate_sorted() -> Dataset:
    dataset = generate_friedman()
    order = dataset.x_train[:, 0].argsort()
    return replace(dataset, x_train=dataset.x_train[order], y_train=dataset.y_train[order])


def generate_single_precision(generator: str) -> Dataset:
    """Inputs that are exact in f32. The test set is the training rows, then as many new rows."""
    from sklearn import datasets

    x, y = getattr(datasets, generator)(20_000, noise=1.0, random_state=0)
    x = x.astype(np.float32).astype(np.float64)
    return Dataset(x[:10_000], y[:10_000], x, y, 0)


def generate_leave_one_out(row_count: int, column_count: int = 10, class_count: int = 0) -> Dataset:
    """The test set is the training set."""
    dataset = generate_friedman(row_count, column_count, class_count)
    return replace(dataset, x_test=dataset.x_train, y_test=dataset.y_train)


def generate_member_predictions(member_count: int, shared_fraction: float) -> Dataset:
    """One column per member. About `shared_fraction` of their error variance is common."""
    rng = np.random.default_rng(0)
    y = rng.normal(size=5_000)
    common = rng.normal(size=(len(y), 10)) @ rng.dirichlet(np.ones(10), member_count).T
    independent = rng.normal(size=common.shape) * rng.uniform(0.7, 1.3, member_count)
    x = (
        y[:, None]
        + np.sqrt(shared_fraction) * common / common.std()
        + np.sqrt(1 - shared_fraction) * independent
    )
    return Dataset(x, y, x, y, 0)


TREE_DATASETS = {
    f"{row_count:,} rows, {task}": partial(
        generate_leave_one_out, row_count, class_count=class_count
    )
    for row_count in (2_000, 10_000, 100_000)
    for task, class_count in (("regression", 0), ("3 classes", 3))
}
RIDGE_DATASETS = {
    f"{row_count:,} rows of {column_count:,}": partial(
        generate_leave_one_out, row_count, column_count
    )
    for row_count, column_count in ((2_000, 10), (100_000, 10), (20_000, 100), (2_000, 500))
}
STACK_DATASETS = {
    f"{row_count:,} rows": partial(generate_friedman, row_count) for row_count in (2_000, 20_000)
}
SOLVER_DATASETS = {
    f"{member_count} members, {kind}": partial(
        generate_member_predictions, member_count, shared_fraction
    )
    for member_count in (100, 500)
    for kind, shared_fraction in (("correlated", 0.9), ("independent", 0.0))
}
CATEGORY_COUNTS = (1000, 1000, 1000)
ROW_COUNTS = {f"{10**power:,} rows": 10**power for power in range(2, 8)}
GENERATORS = ("make_friedman1", "make_friedman2", "make_friedman3", "make_regression")
