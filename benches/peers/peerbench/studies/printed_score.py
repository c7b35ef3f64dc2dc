"""Compares the score that `bagstack fit` prints with the saved model's score on fresh rows."""

import argparse
import io
import json
import subprocess
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

from peerbench.datasets.public import DATASETS, PublicDataset
from peerbench.harness.build import build_bagstack_binary
from peerbench.reporting.docs import replace_marked_text
from peerbench.studies.generators import GENERATORS, Split

MIN_PUBLIC_ROWS = 900
MAX_TRAINING_ROWS = 5_000
PUBLIC_SPLIT_COUNT = 3
GENERATED_SPLIT_COUNT = 12


@dataclass(frozen=True)
class Difference:
    """The printed score minus the score on fresh rows, in points of accuracy or R²."""

    value: float
    standard_error: float
    """From sampling the scored rows and the fresh rows, as if they were independent."""


def list_comparisons(summary: dict[str, Any], split: Split) -> list[tuple[str, Any, Any]]:
    """Returns (row name suffix, printed score, fresh rows) for each comparison."""
    comparisons = [("", summary["held_out"], split.fresh)]
    if "held_out_shuffled" in summary and split.fresh_shuffled is not None:
        comparisons += [(", shuffled score", summary["held_out_shuffled"], split.fresh_shuffled)]
    elif split.fresh_shuffled is not None:
        # The only score is the shuffled one. The second row measures the cost of that.
        comparisons = [
            (", shuffled score", summary["held_out"], split.fresh_shuffled),
            (", undetected", summary["held_out"], split.fresh),
        ]
    return comparisons


def compare_scores(binary: str, split: Split, directory: Path) -> dict[str, Difference]:
    """Returns a difference for each comparison, by the suffix of its row name."""
    table, model = directory / "table.csv", directory / "model"

    def run_command(*arguments: str | Path) -> bytes:
        return subprocess.run([binary, *arguments], capture_output=True, check=True).stdout

    split.training.to_csv(table, index=False)
    summary = json.loads(
        run_command("fit", table, "--target", "y", "-o", model, "--json", *split.flags)
    )
    differences = {}
    for suffix, printed, fresh in list_comparisons(summary, split):
        if summary["duplicates"]:
            # The score is then about rows that are no copies of training rows.
            is_known = pd.MultiIndex.from_frame(fresh).isin(
                pd.MultiIndex.from_frame(split.training)
            )
            fresh = fresh[~is_known]
        fresh.to_csv(table, index=False)
        output = pd.read_csv(io.BytesIO(run_command("predict", model, table)))
        predictions, targets = output["prediction"].to_numpy(), fresh["y"]
        if summary["task"] == "classification":
            printed_loss, losses = 1 - printed["accuracy"], (predictions != targets).to_numpy()
        else:
            # One later period has less variance than several, so both use the printed R²'s.
            printed_variance = printed["rmse"] ** 2 / (1 - printed["r2"])
            variance = printed_variance if split.is_forecast else targets.var(ddof=0)
            printed_loss, losses = 1 - printed["r2"], (predictions - targets) ** 2 / variance
        standard_error = losses.std() * np.sqrt(1 / len(losses) + 1 / printed["rows"])
        differences[suffix] = Difference(100 * (losses.mean() - printed_loss), 100 * standard_error)
    return differences


def split_public(dataset: PublicDataset, frame: Any, seed: int) -> Split:
    shuffled = frame.iloc[np.random.default_rng(seed).permutation(len(frame))]
    row_count = min(MAX_TRAINING_ROWS, 2 * len(frame) // 3)
    task = "classification" if dataset.is_classification else "regression"
    return Split(shuffled[:row_count], shuffled[row_count:], flags=["--task", task])


def study_public(binary: str, directory: Path) -> list[Difference]:
    """One mean difference for each table. Its splits share rows, so the error is that of one."""
    means = []
    for dataset in DATASETS.values():
        frame = dataset.load_frame()
        if len(frame) < MIN_PUBLIC_ROWS:
            continue
        splits = [split_public(dataset, frame, seed) for seed in range(PUBLIC_SPLIT_COUNT)]
        differences = [compare_scores(binary, split, directory)[""] for split in splits]
        value = float(np.mean([difference.value for difference in differences]))
        error = float(np.mean([difference.standard_error for difference in differences]))
        print(f"{dataset.name}: {value:+.2f} ± {error:.2f}", flush=True)
        means.append(Difference(value, error))
    return means


def study_generated(binary: str, directory: Path) -> dict[str, list[Difference]]:
    differences = defaultdict(list)
    for name, generate in GENERATORS.items():
        for seed in range(GENERATED_SPLIT_COUNT):
            split = generate(np.random.default_rng(seed))
            for suffix, difference in compare_scores(binary, split, directory).items():
                differences[name + suffix].append(difference)
    return differences


def format_row(name: str, differences: list[Difference]) -> str:
    values = np.array([difference.value for difference in differences])
    error = differences[0].standard_error
    if len(values) > 1:
        error = values.std(ddof=1) / np.sqrt(len(values))
    return f"| {name} | {len(values)} | {values.mean():+.2f} | {error:.2f} |"


def main() -> None:
    parser = argparse.ArgumentParser("benches/peers/run printed-score", description=__doc__)
    parser.add_argument("--binary", help="a built `bagstack` to use instead of building one")
    binary = parser.parse_args().binary or build_bagstack_binary()
    with TemporaryDirectory() as directory:
        public = study_public(binary, Path(directory))
        generated = study_generated(binary, Path(directory))
    lines = [
        "| tables | count | printed minus fresh | standard error |",
        "| --- | --: | --: | --: |",
    ]
    lines += [
        format_row(name, rows) for name, rows in [("public", public), *sorted(generated.items())]
    ]
    largest = max(difference.value / difference.standard_error for difference in public)
    lines += ["", f"The largest excess on a public table is {largest:.1f} of its standard errors."]
    print(text := "\n".join(lines))
    replace_marked_text("printed-score", text)


if __name__ == "__main__":
    main()
