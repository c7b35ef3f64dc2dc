"""The harness's side of the worker protocol.

Each implementation runs in its own process, which reads one line of JSON and replies with one:

    {"open": JOB}                         ->  {}                loads the job's data
    {"step": STEP, "repeat_count": N}     ->  {STEP: SECONDS}   the mean time of N calls

The step `write_predictions` writes the last predictions to the job's output file, as doubles.
"""

import json
import os
import re
import select
import signal
import subprocess
from contextlib import suppress
from pathlib import Path
from typing import Any

from peerbench.harness.build import PEERS_DIRECTORY
from peerbench.harness.implementation import Implementation

Record = dict[str, Any]
"""One implementation's results on one workload. A step's name maps to its seconds in each round."""
WorkloadRecords = dict[str, Record]
"""The records of one workload, by implementation name."""
Results = dict[str, WorkloadRecords]
"""The records of one suite, by workload name."""


class Worker:
    """An implementation's process. It is stopped between requests, so that no idle thread spins."""

    def __init__(self, implementation: Implementation) -> None:
        thread_limits = dict.fromkeys(
            ("RAYON_NUM_THREADS", "POLARS_MAX_THREADS"), str(implementation.thread_count)
        )
        self.name = implementation.name
        self.process = subprocess.Popen(
            implementation.build_command(),
            env=os.environ | thread_limits | {"PYTHONPATH": str(PEERS_DIRECTORY)},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            process_group=0,
        )
        self.proc_directory = Path(f"/proc/{self.process.pid}")

    def request(self, timeout: float | None = None, **message: object) -> dict[str, float]:
        assert self.process.stdin and self.process.stdout
        self.process.send_signal(signal.SIGCONT)
        print(json.dumps(message), file=self.process.stdin, flush=True)
        if not select.select([self.process.stdout], [], [], timeout)[0]:
            raise TimeoutError
        if not (line := self.process.stdout.readline()):
            raise ChildProcessError(f"{self.name} failed on {message}")
        self.process.send_signal(signal.SIGSTOP)
        return dict(json.loads(line))

    def take_peak_memory(self) -> int:
        """The peak resident set size in bytes since the last call."""
        [kib] = re.findall(r"VmHWM:\s*(\d+)", (self.proc_directory / "status").read_text())
        (self.proc_directory / "clear_refs").write_text("5")
        return 1024 * int(kib)

    def close(self) -> None:
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGTERM)  # scikit-learn may have started a pool.
        self.process.kill()
        self.process.wait()


class WorkerPool(dict[str, Worker]):
    """Reuses processes across workloads, since some take seconds to start."""

    def get_worker(self, implementation: Implementation) -> Worker:
        if implementation.name not in self or self[implementation.name].process.poll() is not None:
            self[implementation.name] = Worker(implementation)
        return self[implementation.name]

    def close(self) -> None:
        while self:
            self.popitem()[1].close()
