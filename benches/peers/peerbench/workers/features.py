"""The Python workers of the feature suites."""

import json
import sys
from typing import Any

import numpy as np

from peerbench.datasets import feature_cases
from peerbench.harness.workload import Job
from peerbench.workers.forests import Command, ScikitLearn
from peerbench.workers.serve import serve

GRID_POINT_COUNT = 50


class PruningPath(ScikitLearn):
    def explain(self) -> None:
        from sklearn import tree

        tree_class = (
            tree.DecisionTreeClassifier if self.job.class_count else tree.DecisionTreeRegressor
        )
        tree_class(random_state=0).cost_complexity_pruning_path(self.x, self.y)


class AbsoluteError(ScikitLearn):
    def fit(self) -> None:
        self.model.set_params(criterion="absolute_error").fit(self.x, self.y)


class BruteDependence(ScikitLearn):
    """Partial dependence on the first column, over the training rows."""

    method = "brute"

    def explain(self) -> None:
        from sklearn.inspection import partial_dependence

        partial_dependence(
            self.model, self.x, [0], method=self.method, grid_resolution=GRID_POINT_COUNT
        )


class RecursiveDependence(BruteDependence):
    method = "recursion"


class CsvCommand(Command):
    """Fits the `--model` that the worker's last argument names, with default settings."""

    def fit_frame(self, train: Any, test: Any, *flags: str) -> str:
        """Fits to `train`, and returns the path of a CSV file of `test`."""
        paths = [f"{self.job.model_path}-{split}.csv" for split in ("train", "test")]
        for frame, path in zip((train, test), paths, strict=True):
            frame.to_csv(path, index=False)
        model = ["--model", sys.argv[-1], "-o", self.job.model_path]
        self.run_command("fit", paths[0], "--target", "y", *model, *flags)
        return paths[1]


class Coverage(CsvCommand):
    """The coverage of 90% intervals on a random quarter of the rows."""

    def test(self) -> dict[str, float]:
        import pandas as pd

        source = feature_cases.COVERAGE_DATASETS[self.job.name]
        frame = source.load_frame().sample(frac=1, random_state=0)
        test, train = frame.iloc[: len(frame) // 4], frame.iloc[len(frame) // 4 :]
        path = self.fit_frame(train, test)
        self.run_command(
            "predict", self.job.model_path, path, "--interval", 0.9, "-o", self.job.output_path
        )
        low, high = pd.read_csv(self.job.output_path)[["low", "high"]].to_numpy().T
        is_covered, widths = (
            (low <= test["y"].to_numpy()) & (test["y"].to_numpy() <= high),
            high - low,
        )
        narrow, *_, wide = np.array_split(widths.argsort(), 5)
        return {
            "all": is_covered.mean(),
            "narrow": is_covered[narrow].mean(),
            "wide": is_covered[wide].mean(),
            "widths": widths[wide].mean() / widths[narrow].mean(),
        }


class HighCardinality(CsvCommand):
    """Accuracy or R² in percentage points on 4,000 test rows, averaged over training sets."""

    CATEGORY_COUNT = 500
    TRAINING_ROW_COUNT = 2_000
    TEST_ROW_COUNT = 4_000
    REPEAT_COUNT = 3

    def __init__(self, job: Job) -> None:
        super().__init__(job)
        self.case = feature_cases.CARDINALITY_CASES[job.name]
        self.dataset = self.case.load_dataset()

    def test(self) -> dict[str, float]:
        baseline, noisy, dropped, categorical = np.mean(
            [self.compute_scores(seed) for seed in range(self.REPEAT_COUNT)], axis=0
        )
        return {
            "baseline": baseline,
            "noise": noisy - baseline,
            "signal": categorical - dropped,
            "numeric": baseline - dropped,
        }

    def compute_scores(self, seed: int) -> list[float]:
        import pandas as pd

        rng, dataset, case = np.random.default_rng(seed), self.dataset, self.case
        rows = rng.permutation(len(dataset.y_train))[
            : self.TRAINING_ROW_COUNT + self.TEST_ROW_COUNT
        ]
        baseline = (
            pd.DataFrame(dataset.x_train[rows]).add_prefix("x").assign(y=dataset.y_train[rows])
        )
        flags = ["--task", "classification" if dataset.class_count else "regression"]
        if case.weighted:
            baseline["weight"] = rng.lognormal(size=len(rows))
            flags += ["--weight", "weight"]

        names = np.char.add("category", rng.permutation(self.CATEGORY_COUNT).astype(str))
        frequencies = 1 / np.arange(1, self.CATEGORY_COUNT + 1) ** case.skewed
        noisy = baseline.assign(
            code=rng.choice(names, len(rows), p=frequencies / frequencies.sum())
        )
        ranks = baseline[f"x{case.signal_column}"].rank(method="first").to_numpy(int) - 1
        dropped = baseline.drop(columns=f"x{case.signal_column}")
        categorical = dropped.assign(code=names[ranks * self.CATEGORY_COUNT // len(rows)])

        def fit_and_score(frame: Any) -> float:
            path = self.fit_frame(
                frame.iloc[: self.TRAINING_ROW_COUNT], frame.iloc[self.TRAINING_ROW_COUNT :], *flags
            )
            metrics = json.loads(self.run_command("evaluate", self.job.model_path, path, "--json"))[
                "metrics"
            ]
            return 100 * float(metrics["accuracy" if dataset.class_count else "r2"]["value"])

        return [fit_and_score(frame) for frame in (baseline, noisy, dropped, categorical)]


if __name__ == "__main__":
    serve(globals()[sys.argv[1]])
