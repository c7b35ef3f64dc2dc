"""The implementations under test, and their limits."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from peerbench.datasets import artifacts, store
from peerbench.harness import build
from peerbench.harness.workload import THREAD_COUNT, Job, Workload

HAS_AVX512 = "avx512vbmi" in Path("/proc/cpuinfo").read_text()


@dataclass(frozen=True)
class Implementation:
    name: str
    build_command: Callable[[], list[str]]
    steps: tuple[str, ...] = ("fit", "predict")
    thread_count: int = THREAD_COUNT
    time_budget: float = 1.0
    """A step gets no further round once it has taken this many seconds in total."""
    has_fit_timeout: bool = False
    """A fit is terminated at the timeout that `--cap` sets."""
    supports: Callable[[Workload], bool] = lambda _: True
    prepare: Callable[[Job], Path | None] = lambda _: None
    """Creates the worker's input files, and returns the model's path if it is one of them."""

    def with_steps(self, *steps: str) -> "Implementation":
        return replace(self, steps=steps)

    def with_one_thread(self) -> "Implementation":
        return replace(self, name=f"{self.name}, 1 thread", thread_count=1)


def use_python_worker(module: str, class_name: str) -> Callable[[], list[str]]:
    return partial(build.make_python_command, module, class_name)


def is_compilable(workload: Workload) -> bool:
    """The other forests have 200,000 nodes or more, which are too many for GCC."""
    return workload.max_depth is not None or workload.dataset in ("breast cancer", "shuttle")


def get_command_model_path(job: Job) -> Path:
    return Path(job.model_path).with_stem(store.make_slug(COMMAND.name))


BAGSTACK = Implementation("bagstack", partial(build.build_bagstack_worker, "best"), time_budget=10)
AVX2 = replace(
    BAGSTACK, name="bagstack, AVX2", build_command=partial(build.build_bagstack_worker, "avx2")
)
PORTABLE = replace(
    BAGSTACK,
    name="bagstack, portable",
    build_command=partial(build.build_bagstack_worker, "portable"),
)
TWO_PROCESSES = replace(
    BAGSTACK, name="2 processes", build_command=build.build_two_process_control, thread_count=1
)
COMMAND = Implementation(
    "command",
    partial(build.build_command_worker, "forests", "Command"),
    prepare=artifacts.write_csv_files,
)
LOADED = replace(
    BAGSTACK,
    name="loaded",
    supports=lambda workload: workload.dataset != "penguins",
    prepare=get_command_model_path,
)

ONEDAL = Implementation("oneDAL", use_python_worker("forests", "OneDal"), time_budget=30)
ONEDAL_AVX2 = Implementation(
    "oneDAL, AVX2", partial(build.build_onedal_worker, "AVX2"), time_budget=2
)
ONEDAL_AVX512 = replace(
    ONEDAL_AVX2,
    name="oneDAL, AVX-512",
    build_command=partial(build.build_onedal_worker, "AVX-512"),
    supports=lambda _: HAS_AVX512,
)
SCIKIT_LEARN = Implementation("scikit-learn", use_python_worker("forests", "ScikitLearn"))
RESEEDED = Implementation("scikit-learn, another seed", use_python_worker("forests", "Reseeded"))
YGGDRASIL = Implementation("Yggdrasil", use_python_worker("forests", "Yggdrasil"))
RANGER = Implementation("ranger", build.build_ranger_worker)
SMARTCORE = Implementation(
    "smartcore", partial(build.build_rust_peer_worker, "smartcore"), has_fit_timeout=True
)
LINFA = Implementation(
    "linfa",
    partial(build.build_rust_peer_worker, "linfa"),
    has_fit_timeout=True,
    supports=lambda workload: workload.dataset not in ("diamonds", "Friedman 1"),
)
ONNX = Implementation(
    "ONNX Runtime", build.build_onnx_worker, ("predict",), prepare=artifacts.write_onnx_model
)
TL2CGEN = Implementation(
    "TL2cgen",
    use_python_worker("forests", "Tl2cgen"),
    ("predict",),
    supports=is_compilable,
    prepare=artifacts.build_compiled_forest,
)
QUANTIZED = replace(TL2CGEN, name="TL2cgen, quantized", prepare=artifacts.build_quantized_forest)
POLARS = Implementation(
    "Polars", use_python_worker("forests", "Polars"), ("read",), prepare=artifacts.write_csv_files
)
