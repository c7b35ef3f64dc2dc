"""The Python workers of the forest suites.

Each imports its library when a job is opened, so that no process includes another's memory.
"""

import json
import pickle
import subprocess
import sys
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np

from peerbench.datasets import store
from peerbench.harness.build import REPOSITORY_ROOT
from peerbench.harness.scikit_learn import make_model
from peerbench.harness.workload import Job
from peerbench.workers.serve import serve

PENGUINS = REPOSITORY_ROOT / "examples/data/penguins.csv"


class InMemoryWorker:
    """Holds the inputs as f32, the type that these libraries compute in."""

    predicted: Any

    def __init__(self, job: Job) -> None:
        dataset = store.load_dataset(Path(job.data_directory))
        self.job = job
        self.x = dataset.x_train.astype(np.float32, order="F")
        self.y = dataset.y_train.astype(np.int32 if job.class_count else np.float64)
        self.x_test = dataset.x_test.astype(np.float32)

    def write_predictions(self) -> None:
        np.asarray(self.predicted, "<f8").tofile(self.job.output_path)


class ScikitLearn(InMemoryWorker):
    seed = 0

    def __init__(self, job: Job) -> None:
        import sklearn

        super().__init__(job)
        sklearn.set_config(assume_finite=True)
        self.model = make_model(job, self.import_ensemble_module(), self.seed)

    def import_ensemble_module(self) -> Any:
        from sklearn import ensemble

        return ensemble

    def fit(self) -> None:
        self.model.fit(self.x, self.y)

    def predict(self) -> None:
        self.predicted = self.model.predict(self.x_test)

    def save(self) -> None:
        with Path(self.job.model_path).open("wb") as file:
            pickle.dump(self.model, file, pickle.HIGHEST_PROTOCOL)


class Reseeded(ScikitLearn):
    seed = 1


class OneDal(ScikitLearn):
    def import_ensemble_module(self) -> Any:
        from sklearnex import ensemble, set_config

        set_config(allow_sklearn_after_onedal=False)
        return ensemble

    def fit(self) -> None:
        super().fit()
        assert hasattr(self.model, "_onedal_estimator"), (
            "the fit fell back from oneDAL to scikit-learn"
        )


class Yggdrasil(InMemoryWorker):
    def __init__(self, job: Job) -> None:
        import ydf

        super().__init__(job)
        ydf.verbose(0)
        self.training_data = self.split_columns(self.x) | {"y": self.y}
        self.learner = ydf.RandomForestLearner(
            label="y",
            task=ydf.Task.CLASSIFICATION if job.class_count else ydf.Task.REGRESSION,
            num_trees=job.tree_count,
            num_candidate_attributes=job.max_features,
            max_depth=-1,
            min_examples=job.min_samples_leaf,
            compute_oob_performances=False,
            num_threads=job.thread_count,
        )

    @staticmethod
    def split_columns(x: Any) -> dict[str, Any]:
        return {f"x{index}": np.ascontiguousarray(column) for index, column in enumerate(x.T)}

    @cached_property
    def test_data(self) -> Any:
        """The test rows in Yggdrasil's format, converted during the warm-up."""
        import ydf

        columns, spec = self.split_columns(self.x_test), self.model.data_spec()
        return ydf.create_vertical_dataset(columns, data_spec=spec, required_columns=list(columns))

    @cached_property
    def engine(self) -> Any:
        """The fast engine rejects very large trees, which then need the slow engine."""
        try:
            self.model.predict(self.test_data)
        except ValueError:
            return partial(self.model.predict, use_slow_engine=True)
        return self.model.predict

    def fit(self) -> None:
        self.model = self.learner.train(self.training_data)

    def predict(self) -> None:
        self.predicted = scores = self.engine(self.test_data, num_threads=self.job.thread_count)
        if self.job.class_count:
            codes = scores.argmax(axis=1) if scores.ndim == 2 else (scores > 0.5).astype(int)
            self.predicted = np.array(self.model.label_classes(), int)[codes]


class Tl2cgen(InMemoryWorker):
    def __init__(self, job: Job) -> None:
        import tl2cgen

        super().__init__(job)
        self.predictor = tl2cgen.Predictor(job.model_path, nthread=job.thread_count)
        self.test_data = tl2cgen.DMatrix(self.x_test.astype(self.predictor.threshold_type))

    def predict(self) -> None:
        scores = self.predictor.predict(self.test_data)
        self.predicted = scores.argmax(axis=-1) if self.job.class_count else scores


class Polars:
    def __init__(self, job: Job) -> None:
        import polars

        self.read_csv, self.path = polars.read_csv, Path(job.data_directory, "train.csv")

    def read(self) -> None:
        self.read_csv(self.path)


class Command:
    """The `bagstack` binary, timed from process start to exit."""

    def __init__(self, job: Job) -> None:
        self.job, self.data_directory = job, Path(job.data_directory)

    def run_command(self, *arguments: object) -> bytes:
        process = subprocess.run([sys.argv[2], *map(str, arguments)], capture_output=True)
        if process.returncode:
            sys.exit(process.stderr.decode())
        return process.stdout

    def fit(self) -> dict[str, float]:
        job = self.job
        flags: list[object] = [self.data_directory / "train.csv", "--target", "y"]
        flags += ["--task", "classification" if job.class_count else "regression"]
        if job.dataset == "penguins":
            flags = [PENGUINS, "--target", "species"]
        if not job.use_defaults:
            flags += [
                "--model",
                "forest",
                "--trees",
                job.tree_count,
                "--max-features",
                job.max_features,
            ]
            flags += ["--min-samples-leaf", job.min_samples_leaf]
        if job.use_entropy:
            flags += ["--criterion", "entropy"]
        if (self.data_directory / "weights").exists():
            flags += ["--weight", "weight"]
        report = json.loads(self.run_command("fit", *flags, "-o", job.model_path, "--json"))
        return {"read": report["seconds"]["read"]}

    def predict(self) -> None:
        self.run_command(
            "predict",
            self.job.model_path,
            self.data_directory / "test.csv",
            "-o",
            self.job.output_path,
        )

    def write_predictions(self) -> None:
        import polars

        predicted = polars.read_csv(self.job.output_path, schema={"prediction": polars.Float64})
        predicted.to_numpy().tofile(self.job.output_path)


if __name__ == "__main__":
    serve(globals()[sys.argv[1]])
