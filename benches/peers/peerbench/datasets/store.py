"""All numeric datasets by name, and their cache of raw arrays."""

import json
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from peerbench.datasets import standard, synthetic
from peerbench.datasets.dataset import Array, Dataset

LOADERS: dict[str, Callable[[], Dataset]] = {
    "breast cancer": partial(standard.split_dataset, standard.load_cancer, True),
    "letter": partial(
        standard.split_dataset, partial(standard.load_mlbench, "LetterRecognition", "lettr"), True
    ),
    "shuttle": partial(
        standard.split_dataset, partial(standard.load_mlbench, "Shuttle", "Class"), True
    ),
    "diamonds": partial(standard.split_dataset, standard.load_diamonds, False),
    "Friedman 1": partial(standard.split_dataset, standard.make_friedman, False),
    "continuous": partial(standard.split_dataset, standard.make_continuous, True),
    "pixels": partial(standard.split_dataset, standard.load_pixels, True),
    "row weights": synthetic.generate_weighted,
    "30% missing": partial(synthetic.generate_friedman, transform=synthetic.with_missing),
    "1,000 categories": partial(synthetic.generate_friedman, transform=synthetic.with_categories),
    "sorted": synthetic.generate_sorted,
    "heavy ties": partial(synthetic.generate_friedman, transform=lambda x: np.floor(4 * x)),
    "70% zeros": partial(synthetic.generate_friedman, transform=lambda x: np.maximum(x - 0.7, 0)),
    "10 classes": partial(synthetic.generate_friedman, class_count=10),
    "1,000 classes": partial(synthetic.generate_friedman, class_count=1000),
    "10,000 columns": partial(
        synthetic.generate_friedman, row_count=2000, column_count=10_000, class_count=2
    ),
    **{
        name: partial(synthetic.generate_friedman, row_count)
        for name, row_count in synthetic.ROW_COUNTS.items()
    },
    **{name: partial(synthetic.generate_single_precision, name) for name in synthetic.GENERATORS},
    **(
        synthetic.TREE_DATASETS
        | synthetic.RIDGE_DATASETS
        | synthetic.STACK_DATASETS
        | synthetic.SOLVER_DATASETS
    ),
}
ARRAY_NAMES = ("x_train", "y_train", "x_test", "y_test", "weights")


def make_slug(name: str) -> str:
    return re.sub(r"\W+", "-", name.replace(",", "").lower())


def cache_dataset(name: str, cache_directory: Path) -> Path:
    """Writes the arrays as row-major little-endian doubles, for workers in any language."""
    directory = cache_directory / make_slug(name)
    if not (directory / "shape.json").exists():
        dataset = LOADERS[name]()
        directory.mkdir(parents=True, exist_ok=True)
        for array_name in ARRAY_NAMES:
            if (values := getattr(dataset, array_name)) is not None:
                values.astype("<f8", copy=False).tofile(directory / array_name)
        shape = {"columns": dataset.x_train.shape[1], "classes": dataset.class_count}
        (directory / "shape.json").write_text(json.dumps(shape))
    return directory


def load_dataset(directory: Path) -> Dataset:
    """Memory-maps the arrays, so that only those in use cost time and memory."""
    shape = json.loads((directory / "shape.json").read_text())

    def map_array(array_name: str) -> Array:
        return np.asarray(np.memmap(directory / array_name, "<f8", mode="c"))

    return Dataset(
        x_train=map_array("x_train").reshape(-1, shape["columns"]),
        y_train=map_array("y_train"),
        x_test=map_array("x_test").reshape(-1, shape["columns"]),
        y_test=map_array("y_test"),
        class_count=shape["classes"],
        weights=map_array("weights") if (directory / "weights").exists() else None,
    )
