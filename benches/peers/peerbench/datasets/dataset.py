"""A numeric dataset, split into training and test rows."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
TRAINING_FRACTION = 0.8


@dataclass(frozen=True)
class Dataset:
    """`class_count` is 0 for regression."""

    x_train: Array
    y_train: Array
    x_test: Array
    y_test: Array
    class_count: int
    weights: Array | None = None

    def compute_score(self, predicted: Array) -> float:
        """Test accuracy, or R² for regression."""
        predicted = np.ravel(predicted)
        if self.class_count:
            return float(np.mean(predicted == self.y_test))
        return float(1 - np.mean((predicted - self.y_test) ** 2) / np.var(self.y_test))
