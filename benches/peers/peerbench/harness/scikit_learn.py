"""scikit-learn's model for a job. It is timed, and is also the source of exported forests."""

from typing import Any

from peerbench.harness.workload import Job


def make_model(job: Job, ensemble_module: Any, seed: int = 0) -> Any:
    """`ensemble_module` is `sklearn.ensemble`, or a module that replaces it."""
    from sklearn.tree import DecisionTreeRegressor

    settings = {
        "max_features": job.max_features,
        "max_depth": job.max_depth,
        "min_samples_leaf": job.min_samples_leaf,
        "random_state": seed,
    }
    if job.tree_count is None:
        return DecisionTreeRegressor(**settings)
    name = "RandomForestClassifier" if job.class_count else "RandomForestRegressor"
    return getattr(ensemble_module, name)(job.tree_count, n_jobs=job.thread_count, **settings)
