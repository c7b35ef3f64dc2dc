"""Builds or locates each worker program once, and returns its command line."""

import ctypes
import os
import shutil
import subprocess
import sys
from functools import cache
from importlib import import_module
from importlib.metadata import files
from pathlib import Path

PEERS_DIRECTORY = Path(__file__).resolve().parents[2]
REPOSITORY_ROOT = PEERS_DIRECTORY.parents[1]
WORK_DIRECTORY = REPOSITORY_ROOT / "target/peers"
NATIVE_DIRECTORY = PEERS_DIRECTORY / "native"

DISABLED_LEVELS = {"best": [], "avx2": ["avx512"], "portable": ["avx512", "avx2", "sse4_2"]}
ONEDAL_LEVELS = {"SSE2": 0, "SSE4.2": 2, "AVX2": 4, "AVX-512": 6}


def build_cargo_binary(
    package: Path, binary: str, target_directory: Path, rustflags: str = ""
) -> str:
    """Builds with Cargo's default release profile, as a dependent project would."""
    command = [
        "cargo",
        "build",
        "--release",
        "--quiet",
        "--bin",
        binary,
        f"--target-dir={target_directory}",
    ]
    subprocess.run(command, cwd=package, env=os.environ | {"RUSTFLAGS": rustflags}, check=True)
    return str(target_directory / "release" / binary)


def build_workspace_worker(name: str, simd_level: str = "best", rustflags: str = "") -> str:
    """Builds a worker that depends on bagstack's crates, with the workspace's lock file."""
    package = NATIVE_DIRECTORY / "rust" / name
    shutil.copy(REPOSITORY_ROOT / "Cargo.lock", package)
    return build_cargo_binary(
        package, f"{name}-worker", WORK_DIRECTORY / "build" / simd_level, rustflags
    )


@cache
def build_bootstrap_worker() -> list[str]:
    return [build_workspace_worker("bootstrap")]


@cache
def build_bagstack_worker(simd_level: str) -> list[str]:
    flags = " ".join(f"--cfg disable_dispatch_{name}" for name in DISABLED_LEVELS[simd_level])
    return [build_workspace_worker("bagstack", simd_level, flags)]


def build_two_process_control() -> list[str]:
    return make_python_command("two_process_control", *build_bagstack_worker("best"))


@cache
def build_bagstack_binary() -> str:
    return build_cargo_binary(REPOSITORY_ROOT, "bagstack", REPOSITORY_ROOT / "target")


def build_command_worker(module: str, class_name: str, *arguments: str) -> list[str]:
    """A Python worker that runs the `bagstack` binary."""
    return make_python_command(module, class_name, build_bagstack_binary(), *arguments)


@cache
def build_rust_peer_worker(name: str) -> list[str]:
    return [
        build_cargo_binary(
            NATIVE_DIRECTORY / "rust/peers", "peers-worker", WORK_DIRECTORY / "build/peers"
        ),
        name,
    ]


def make_python_command(module: str, *arguments: str) -> list[str]:
    return [sys.executable, "-m", f"peerbench.workers.{module}", *arguments]


def build_preload_library(source: str, name: str, *flags: str) -> list[str]:
    """Builds a shared library, and returns a command prefix that preloads it."""
    library_path = WORK_DIRECTORY / f"{name}.so"
    subprocess.run(
        [
            "g++",
            "-shared",
            "-fPIC",
            *flags,
            "-o",
            library_path,
            NATIVE_DIRECTORY / "preload" / source,
        ],
        check=True,
    )
    return ["env", f"LD_PRELOAD={library_path}"]


@cache
def build_ranger_worker() -> list[str]:
    return [
        *build_preload_library("ranger_stages.cpp", "ranger"),
        "Rscript",
        str(NATIVE_DIRECTORY / "r/ranger.R"),
    ]


def build_onnx_worker() -> list[str]:
    return [*build_rust_peer_worker("onnx"), find_library("onnxruntime", "libonnxruntime.so")]


@cache
def build_onedal_worker(simd_level: str) -> list[str]:
    prefix = build_preload_library(
        "onedal_level.cpp", f"onedal-{simd_level}", f"-DLEVEL={ONEDAL_LEVELS[simd_level]}"
    )
    return [*prefix, *make_python_command("forests", "OneDal")]


def detect_onedal_level() -> str:
    """The kernels that oneDAL selects on this processor by default."""
    import_module("onedal")  # It loads the libraries that this one needs.
    core = ctypes.CDLL(find_library("daal", "libonedal_core.so"))
    detected = core["_Z23daal_enabled_cpu_detectv"]()
    return next(name for name, simd_level in ONEDAL_LEVELS.items() if simd_level == detected)


def find_library(package: str, name: str) -> str:
    return next(str(file.locate()) for file in files(package) or [] if file.name.startswith(name))
