"""Runs two copies of a worker at once, to measure the speedup of two independent processes.

The arguments are the worker's command. A step's time is the inverse of their total throughput.
"""

import json
import subprocess
import sys

PIPE = subprocess.PIPE


def main() -> None:
    workers = [subprocess.Popen(sys.argv[1:], stdin=PIPE, stdout=PIPE, text=True) for _ in range(2)]
    for request in sys.stdin:
        for worker in workers:
            print(request, end="", file=worker.stdin, flush=True)
        first, second = (
            json.loads(worker.stdout.readline()) for worker in workers if worker.stdout
        )
        print(
            json.dumps({step: 1 / (1 / first[step] + 1 / second[step]) for step in first}),
            flush=True,
        )


if __name__ == "__main__":
    main()
