"""Runs implementations on one workload in interleaved rounds, so that all see the same load."""

import hashlib
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

import numpy as np

from peerbench.datasets import store
from peerbench.datasets.dataset import Array
from peerbench.harness.implementation import Implementation
from peerbench.harness.protocol import Record, Worker, WorkloadRecords
from peerbench.harness.workload import Job, Workload

STEPS = ["fit", "read", "predict", "predict_rows", "scores", "save", "load"]
STEPS += ["held_out", "refits", "explain", "test"]
MIN_ROUND_SECONDS = 0.05
MAX_WARM_UP_SECONDS = 0.5


@dataclass
class BenchmarkEntry:
    """One implementation on one workload."""

    implementation: Implementation
    job: Job
    worker: Worker
    record: Record = field(default_factory=dict)
    repeat_counts: dict[str, int] = field(default_factory=dict)

    def needs_round(self, step: str) -> bool:
        within_budget = sum(self.record.get(step, [])) < self.implementation.time_budget
        return (
            step in self.implementation.steps
            and "timed out after" not in self.record
            and within_budget
        )

    def run_round(self, step: str, fit_timeout: float) -> None:
        reply = None if step in self.repeat_counts else self.run_first_call(step, fit_timeout)
        if "timed out after" not in self.record:
            reply = reply or self.worker.request(step=step, repeat_count=self.repeat_counts[step])
            for name, seconds in reply.items():
                self.record.setdefault(name, []).append(seconds)

    def run_first_call(self, step: str, fit_timeout: float) -> dict[str, float] | None:
        """Warms up. Returns the reply if the call was slow enough to count as a round."""
        self.worker.take_peak_memory()
        initial_memory = self.worker.take_peak_memory()
        try:
            timeout = fit_timeout if step == "fit" and self.implementation.has_fit_timeout else None
            reply = self.worker.request(timeout, step=step, repeat_count=1)
        except TimeoutError:
            self.worker.close()
            self.record["timed out after"] = fit_timeout
            return None
        self.repeat_counts[step] = max(1, int(MIN_ROUND_SECONDS / reply[step]))
        if step == "fit":
            peak = self.worker.take_peak_memory()
            self.record |= {"peak": peak, "growth": peak - initial_memory}
        elif step == "save":
            self.record["file"] = Path(self.job.model_path).stat().st_size
            self.record["model hash"] = hash_file(self.job.model_path)
        elif step == "scores":
            self.record["scores hash"] = hash_file(self.job.output_path)
        # Some peers finish building their model in their first prediction.
        return reply if reply[step] > MAX_WARM_UP_SECONDS and step != "predict" else None

    def check_predictions(self, reference: Array | None) -> Array:
        """Scores the predictions, and compares each half of them with `reference`."""
        self.worker.request(step="write_predictions", repeat_count=1)
        predicted, dataset = (
            np.fromfile(self.job.output_path, "<f8"),
            store.load_dataset(Path(self.job.data_directory)),
        )
        self.record |= {"score": dataset.compute_score(predicted), "test rows": len(predicted)}
        if reference is not None:
            halves = np.split(np.abs(predicted - reference) / dataset.y_train.std(), 2)
            self.record["largest difference"] = [half.max() for half in halves]
            self.record["fraction that differs"] = [np.mean(half > 1e-12) for half in halves]
        return predicted


def hash_file(path: str) -> str:
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def prepare_job(
    implementation: Implementation,
    workload: Workload,
    cache_directory: Path,
    scratch_directory: Path,
) -> Job:
    """Prepares the files that the implementation needs for the workload."""
    path_stem = scratch_directory / store.make_slug(implementation.name)
    job = Job(
        **asdict(workload), model_path=f"{path_stem}.model", output_path=f"{path_stem}.output"
    )
    if workload.dataset in store.LOADERS:
        directory = store.cache_dataset(workload.dataset, cache_directory)
        dataset = store.load_dataset(directory)
        job = replace(
            job,
            data_directory=str(directory),
            column_count=dataset.x_test.shape[1],
            class_count=dataset.class_count,
        )
    return replace(
        job,
        thread_count=implementation.thread_count,
        model_path=str(implementation.prepare(job) or job.model_path),
    )


def run_benchmark(
    entries: list[BenchmarkEntry], round_count: int, fit_timeout: float, compare: bool
) -> WorkloadRecords:
    """Interleaves the entries in each step. With `compare`, the first entry is the reference."""
    for entry in entries:
        entry.worker.request(open=asdict(entry.job))
    for step in STEPS:
        for _ in range(round_count):
            for entry in entries:
                if entry.needs_round(step):
                    entry.run_round(step, fit_timeout)
    reference = None
    for entry in entries:
        if {"predict", "predict_rows", "held_out"} & entry.record.keys():
            predicted = entry.check_predictions(reference)
            if compare and reference is None:
                reference = predicted
    return {entry.implementation.name: entry.record for entry in entries}
