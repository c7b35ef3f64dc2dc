"""The Python workers' side of the protocol that `harness/protocol.py` describes."""

import json
import sys
import time

from peerbench.harness.workload import Job


def serve(worker_class: type) -> None:
    """Replies to requests until standard input ends. A step calls the method of that name."""
    worker = None
    for request in map(json.loads, sys.stdin):
        reply: dict[str, float] = {}
        if "open" in request:
            worker = worker_class(Job(**request["open"]))
        else:
            run_step, start = getattr(worker, request["step"]), time.perf_counter()
            for _ in range(request["repeat_count"]):
                reply = run_step() or {}
            reply[request["step"]] = (time.perf_counter() - start) / request["repeat_count"]
        print(json.dumps(reply), flush=True)
