"""The datasets and settings of the forest suites."""

from dataclasses import replace

from peerbench.datasets import synthetic
from peerbench.harness.workload import THREAD_COUNT, Workload

FORESTS = [
    Workload("breast cancer", "breast cancer", max_features=5, tree_count=200),
    Workload("letter", "letter", max_features=4, tree_count=100),
    Workload("letter, all features", "letter", max_features=16, tree_count=50),
    Workload("shuttle", "shuttle", max_features=3, tree_count=100),
    Workload("diamonds", "diamonds", max_features=9, tree_count=100),
    Workload("Friedman 1, all features", "Friedman 1", max_features=10, tree_count=20),
    Workload("Friedman 1, a third", "Friedman 1", max_features=3, tree_count=20),
    Workload("continuous", "continuous", max_features=5, tree_count=20),
    Workload("pixels", "pixels", max_features=28, tree_count=100),
]


def get_forest_workload(name: str) -> Workload:
    return next(workload for workload in FORESTS if workload.name == name)


ONE_ROW = [
    replace(get_forest_workload(name), name=f"{name}, 100 trees", tree_count=100)
    for name in ("breast cancer", "letter", "shuttle", "diamonds")
]
SHALLOW = [
    replace(
        get_forest_workload(name), name=f"{name}, depth {depth}", tree_count=200, max_depth=depth
    )
    for name in ("diamonds", "continuous")
    for depth in (2, 4, 6)
]
ONE_TREE = Workload("one tree, 1,000,000 rows", "1,000,000 rows", max_features=10, tree_count=None)
SIZES = [
    Workload(name, name, max_features=3, tree_count=THREAD_COUNT) for name in synthetic.ROW_COUNTS
]
SHAPES = [
    Workload("baseline", "100,000 rows", max_features=3, tree_count=20),
    Workload("row weights", "row weights", max_features=3, tree_count=20),
    Workload("30% missing", "30% missing", max_features=3, tree_count=20),
    Workload(
        "1,000 categories",
        "1,000 categories",
        max_features=3,
        tree_count=20,
        category_counts=synthetic.CATEGORY_COUNTS,
    ),
    Workload("sorted", "sorted", max_features=3, tree_count=20),
    Workload("heavy ties", "heavy ties", max_features=3, tree_count=20),
    Workload("70% zeros", "70% zeros", max_features=3, tree_count=20),
    Workload("10 classes", "10 classes", max_features=3, tree_count=20),
    Workload("10 classes, entropy", "10 classes", max_features=3, tree_count=20, use_entropy=True),
    Workload("1,000 classes", "1,000 classes", max_features=3, tree_count=20),
    Workload("10,000 columns", "10,000 columns", max_features=100, tree_count=20),
]
DEFAULTS = [
    Workload(name, name, max_features=0, tree_count=None, use_defaults=True)
    for name in ("penguins", "breast cancer", "1,000 rows")
]
AGREEMENT = [
    Workload(
        f"{name}, leaves of {leaf_size}",
        name,
        max_features,
        tree_count=None,
        min_samples_leaf=leaf_size,
    )
    for name, max_features in zip(synthetic.GENERATORS, (10, 4, 4, 100), strict=True)
    for leaf_size in (5, 20)
]
