"""The Python workers of the stacking suites."""

import os
import sys
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from peerbench.datasets import public, store
from peerbench.harness.workload import Job
from peerbench.workers.forests import Command, InMemoryWorker
from peerbench.workers.serve import serve

MAX_SAMPLED_REFIT_ROWS = 600_000
"""The total number of training rows in the refits that are timed to estimate all of them."""


class LeaveOneOutRefits(InMemoryWorker):
    """Leave-one-out of scikit-learn's tree."""

    def __init__(self, job: Job) -> None:
        from sklearn import model_selection, tree

        super().__init__(job)
        tree_class = tree.DecisionTreeClassifier if job.class_count else tree.DecisionTreeRegressor
        self.tree = tree_class(min_samples_leaf=job.min_samples_leaf, random_state=0)
        self.model_selection, self.scheme = model_selection, model_selection.LeaveOneOut()
        # The harness ends this process, and the pool's files are then cleared with a warning.
        os.environ["PYTHONWARNINGS"] = "ignore:resource_tracker"
        self.refit(2 * job.thread_count)  # Starts the pool of processes.

    def refit(self, count: int) -> None:
        splits = list(islice(self.scheme.split(self.x), count))
        metric = "accuracy" if self.job.class_count else "neg_mean_squared_error"
        self.model_selection.cross_val_score(
            self.tree, self.x, self.y, cv=splits, scoring=metric, n_jobs=self.job.thread_count
        )

    def held_out(self) -> None:
        self.predicted = self.model_selection.cross_val_predict(
            self.tree, self.x, self.y, cv=self.scheme, n_jobs=self.job.thread_count
        )

    def refits(self) -> dict[str, float]:
        count = MAX_SAMPLED_REFIT_ROWS // len(self.y)
        self.refit(count)
        return {"fraction": count / len(self.y)}


class DoublePrecisionWorker(InMemoryWorker):
    model: Any
    x: Any
    x_test: Any

    def __init__(self, job: Job) -> None:
        dataset = store.load_dataset(Path(job.data_directory))
        self.job, self.x, self.y, self.x_test = (
            job,
            dataset.x_train,
            dataset.y_train,
            dataset.x_test,
        )

    def fit(self) -> None:
        self.model.fit(self.x, self.y)

    def predict(self) -> None:
        self.predicted = self.model.predict(self.x_test)


def with_scaler(model: Any) -> Any:
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    return make_pipeline(StandardScaler(), model)


class RidgeCv(DoublePrecisionWorker):
    """With a single penalty, equal to bagstack's."""

    def __init__(self, job: Job) -> None:
        from sklearn.linear_model import RidgeCV

        super().__init__(job)
        ridge = RidgeCV([job.column_count / 10], scoring="r2", store_cv_results=True)
        self.model = with_scaler(ridge)

    def held_out(self) -> None:
        self.fit()
        self.predicted = self.model[-1].cv_results_


class StackingRegressor(DoublePrecisionWorker):
    def __init__(self, job: Job) -> None:
        from sklearn import ensemble, linear_model, neighbors, tree

        super().__init__(job)
        settings = {"min_samples_leaf": job.min_samples_leaf, "random_state": 0}
        forest = ensemble.RandomForestRegressor(
            job.tree_count, max_features=job.max_features, n_jobs=job.thread_count, **settings
        )
        members = [
            ("forest", forest),
            ("tree", tree.DecisionTreeRegressor(**settings)),
            ("ridge", with_scaler(linear_model.Ridge())),
            ("neighbours", with_scaler(neighbors.KNeighborsRegressor(n_jobs=job.thread_count))),
        ]
        self.model = ensemble.StackingRegressor(members, cv=5)


class Solver(DoublePrecisionWorker):
    """Least squares on the simplex: the weights sum to 1, and each is non-negative."""

    weights: Any

    def __init__(self, job: Job) -> None:
        super().__init__(job)
        residuals = self.x - self.y[:, None]
        self.gram = residuals.T @ residuals / len(self.y)
        self.constraints = np.vstack([np.ones(job.column_count), np.eye(job.column_count)])
        self.bounds, self.zeros = np.eye(job.column_count + 1)[0], np.zeros(job.column_count)

    def predict(self) -> None:
        self.predicted = self.x_test @ self.weights


class Quadprog(Solver):
    def fit(self) -> None:
        from quadprog import solve_qp

        self.weights = solve_qp(self.gram, self.zeros, self.constraints.T, self.bounds, meq=1)[0]


class Clarabel(Solver):
    def __init__(self, job: Job) -> None:
        import clarabel
        from scipy.sparse import csc_matrix

        super().__init__(job)
        settings = clarabel.DefaultSettings()
        settings.verbose = False
        settings.tol_gap_abs = settings.tol_gap_rel = 1e-10
        cones = [clarabel.ZeroConeT(1), clarabel.NonnegativeConeT(job.column_count)]
        objective = csc_matrix(np.triu(self.gram)), self.zeros
        self.problem = *objective, csc_matrix(-self.constraints), -self.bounds, cones, settings
        self.solver = clarabel.DefaultSolver

    def fit(self) -> None:
        self.weights = self.solver(*self.problem).solve().x


class StackCommand(Command):
    """The command for the library's task, including its reading, scoring and saving."""

    def fit(self) -> dict[str, float]:
        job = self.job
        data_flags: list[object] = [self.data_directory / "train.csv", "--target", "y"]
        if job.task == "solver":
            self.run_command("weights", *data_flags)
            return {}
        members = {
            "tree": "--model tree",
            "ridge": "--member ridge",
            "stack": f"--member forest:trees={job.tree_count}:features={job.max_features}"
            " --member tree --member ridge --member neighbours",
        }
        leaf_flags = (
            ["--min-samples-leaf", job.min_samples_leaf] if job.min_samples_leaf > 1 else []
        )
        self.run_command(
            "fit", *data_flags, *members[job.task].split(), *leaf_flags, "-o", job.model_path
        )
        return {}


class PublicDatasetWorker:
    """Fits each fold's training rows, and predicts a value or class probabilities."""

    def __init__(self, job: Job) -> None:
        source = public.DATASETS[job.dataset]
        self.job, self.is_classification, self.folds = (
            job,
            source.is_classification,
            list(source.split_folds()),
        )

    def predict_fold(self, fold: int) -> Any:
        """A frame with the column `y`, or with one named for each class."""
        raise NotImplementedError

    def test(self) -> dict[str, float]:
        import pandas as pd

        scores = pd.concat(map(self.predict_fold, range(len(self.folds))), ignore_index=True)
        truth = pd.concat([test[["y"]] for _, test in self.folds], ignore_index=True)
        classes = pd.concat(self.folds[0])["y"].unique()
        if self.is_classification:
            truth = pd.get_dummies(truth["y"], dtype=float)
            scores, truth = (frame.reindex(columns=classes).fillna(0) for frame in (scores, truth))
        loss = np.square((scores - truth).to_numpy()).sum(axis=1).mean()
        return {"loss": loss / (2 if self.is_classification and len(classes) == 2 else 1)}


class DefaultStack(PublicDatasetWorker):
    def __init__(self, job: Job) -> None:
        super().__init__(job)
        self.run_command = Command(job).run_command
        self.stems = [f"{job.model_path}-{fold}" for fold in range(len(self.folds))]
        for stem, (train, test) in zip(self.stems, self.folds, strict=True):
            train.to_csv(f"{stem}-train.csv", index=False)
            test.to_csv(f"{stem}-test.csv", index=False)

    def fit(self) -> None:
        for stem in self.stems:
            self.run_command("fit", f"{stem}-train.csv", "--target", "y", "-o", stem)

    def predict_fold(self, fold: int) -> Any:
        import pandas as pd

        stem, flags = self.stems[fold], ["--probabilities"] * self.is_classification
        self.run_command("predict", stem, f"{stem}-test.csv", "-o", self.job.output_path, *flags)
        scores = pd.read_csv(self.job.output_path)
        return scores.rename(columns=lambda name: name.removeprefix("p_")).rename(
            columns={"prediction": "y"}
        )


class ScikitLearnDefault(PublicDatasetWorker):
    """A scikit-learn ensemble with default settings."""

    def __init__(self, job: Job) -> None:
        import pandas as pd

        super().__init__(job)
        self.inputs = []
        for train, test in self.folds:
            x = pd.concat([train, test], ignore_index=True).drop(columns="y")
            text_columns = x.select_dtypes(exclude=["number", "bool"])
            x = self.encode(x.astype(dict.fromkeys(text_columns, "category")))
            self.inputs.append((x[: len(train)], x[len(train) :]))

    def encode(self, x: Any) -> Any:
        return x

    def make_model(self, ensemble: Any) -> Any:
        raise NotImplementedError

    def fit(self) -> None:
        from sklearn import ensemble

        pairs = zip(self.inputs, self.folds, strict=True)
        self.models = [self.make_model(ensemble).fit(x, rows["y"]) for (x, _), (rows, _) in pairs]

    def predict_fold(self, fold: int) -> Any:
        import pandas as pd

        model, (_, x) = self.models[fold], self.inputs[fold]
        if self.is_classification:
            return pd.DataFrame(model.predict_proba(x), columns=model.classes_)
        return pd.DataFrame({"y": model.predict(x)})


class DefaultForest(ScikitLearnDefault):
    """Splits categories natively where scikit-learn can, and one-hot encodes them elsewhere."""

    MAX_NATIVE_CATEGORIES = 255

    def encode(self, x: Any) -> Any:
        import pandas as pd

        is_multiclass = self.is_classification and pd.concat(self.folds[0])["y"].nunique() > 2
        native_codes = {
            name: column.cat.codes.where(column.notna())
            for name, column in x.select_dtypes("category").items()
            if not is_multiclass and column.nunique() <= self.MAX_NATIVE_CATEGORIES
        }
        x = pd.get_dummies(x.assign(**native_codes))
        self.categorical_features = [x.columns.get_loc(name) for name in native_codes] or None
        return x.to_numpy(np.float32)

    def make_model(self, ensemble: Any) -> Any:
        task = "Classifier" if self.is_classification else "Regressor"
        return getattr(ensemble, f"RandomForest{task}")(
            random_state=0,
            n_jobs=self.job.thread_count,
            categorical_features=self.categorical_features,
        )


class Boosting(ScikitLearnDefault):
    def make_model(self, ensemble: Any) -> Any:
        task = "Classifier" if self.is_classification else "Regressor"
        return getattr(ensemble, f"HistGradientBoosting{task}")(random_state=0)


if __name__ == "__main__":
    serve(globals()[sys.argv[1]])
