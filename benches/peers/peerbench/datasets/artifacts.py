"""Input files of some implementations. Each is created once and cached beside its dataset."""

from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from peerbench.datasets import store
from peerbench.datasets.dataset import Array
from peerbench.harness.scikit_learn import make_model
from peerbench.harness.workload import Job


def cached(suffix: str) -> Callable[[Callable[[Job, Path], None]], Callable[[Job], Path]]:
    """Wraps a function that writes a job's model, so that it returns the cached file's path."""

    def decorate(write: Callable[[Job, Path], None]) -> Callable[[Job], Path]:
        def get_path(job: Job) -> Path:
            settings = job.tree_count, job.max_features, job.max_depth, job.min_samples_leaf
            name = "-".join(map(str, settings)) + suffix
            path, partial_path = (
                Path(job.data_directory, name),
                Path(job.data_directory, f"partial-{name}"),
            )
            if not path.exists():
                write(job, partial_path)
                partial_path.rename(path)
            return path

        return get_path

    return decorate


def fit_forest(job: Job) -> Any:
    from sklearn import ensemble

    dataset = store.load_dataset(Path(job.data_directory))
    y = dataset.y_train.astype(np.int32 if job.class_count else np.float64)
    return make_model(job, ensemble).fit(dataset.x_train.astype(np.float32), y)


@cached(".onnx")
def write_onnx_model(job: Job, path: Path) -> None:
    """scikit-learn's forest as one operator, whose leaves list only the classes that they hold."""
    from onnx import TensorProto, helper

    trees = [member.tree_ for member in fit_forest(job).estimators_]
    leaf_prefix = "class" if job.class_count else "target"
    attributes: dict[str, Any] = defaultdict(list)
    for index, tree in enumerate(trees):
        is_internal = tree.children_left >= 0
        # With two classes, the operator expects only the second class's probability.
        values = tree.value[:, 0, 1:] if job.class_count == 2 else tree.value[:, 0]
        nodes, outputs = np.nonzero(values * ~is_internal[:, None])
        for name, array in {
            "nodes_treeids": np.full(tree.node_count, index),
            "nodes_nodeids": np.arange(tree.node_count),
            "nodes_modes": np.where(is_internal, "BRANCH_LEQ", "LEAF"),
            "nodes_featureids": tree.feature * is_internal,
            "nodes_values": tree.threshold,
            "nodes_truenodeids": tree.children_left * is_internal,
            "nodes_falsenodeids": tree.children_right * is_internal,
            f"{leaf_prefix}_treeids": np.full(len(nodes), index),
            f"{leaf_prefix}_nodeids": nodes,
            f"{leaf_prefix}_ids": outputs,
            f"{leaf_prefix}_weights": values[nodes, outputs] / len(trees),
        }.items():
            attributes[name] += array.tolist()
    if job.class_count:
        operator, names = "TreeEnsembleClassifier", ["prediction", "scores"]
        attributes["classlabels_int64s"] = range(job.class_count)
    else:
        operator, names = "TreeEnsembleRegressor", ["prediction"]
        attributes["n_targets"] = 1
    node = helper.make_node(operator, ["x"], names, domain="ai.onnx.ml", **attributes)
    x = helper.make_tensor_value_info("x", TensorProto.FLOAT, [None, job.column_count])
    output_type = TensorProto.INT64 if job.class_count else TensorProto.FLOAT
    prediction = helper.make_tensor_value_info("prediction", output_type, None)
    graph = helper.make_graph([node], "forest", [x], [prediction])
    versions = [helper.make_opsetid("", 21), helper.make_opsetid("ai.onnx.ml", 3)]
    model = helper.make_model(graph, opset_imports=versions, ir_version=10)
    path.write_bytes(model.SerializeToString())


def compile_forest(job: Job, path: Path, quantize: bool) -> None:
    """scikit-learn's forest as a library that GCC has optimised."""
    import tl2cgen
    import treelite

    model = treelite.sklearn.import_model(fit_forest(job))
    settings = {"parallel_comp": job.thread_count, "quantize": int(quantize)}
    tl2cgen.export_lib(model, "gcc", path, params=settings)


build_compiled_forest = cached(".so")(partial(compile_forest, quantize=False))
build_quantized_forest = cached("-quantized.so")(partial(compile_forest, quantize=True))


def write_csv_files(job: Job) -> None:
    """Writes the dataset as `train.csv` and `test.csv`, with text categories and empty NaNs."""
    import polars as pl

    directory = Path(job.data_directory)
    if job.dataset == "penguins" or (directory / "test.csv").exists():
        return
    dataset = store.load_dataset(directory)

    def to_frame(x: Array) -> pl.DataFrame:
        names = [f"x{column}" for column in range(job.column_count)]
        return (
            pl.from_numpy(x, names, orient="row")
            .fill_nan(None)
            .with_columns(
                pl.format("category{}", pl.col(name).cast(int)).alias(name)
                for name in names[: len(job.category_counts)]
            )
        )

    train = to_frame(dataset.x_train).with_columns(
        y=dataset.y_train.astype(int if job.class_count else float)
    )
    if dataset.weights is not None:
        train = train.with_columns(weight=dataset.weights)
    train.write_csv(directory / "train.csv")
    to_frame(dataset.x_test).write_csv(directory / "partial.csv")
    (directory / "partial.csv").rename(directory / "test.csv")
