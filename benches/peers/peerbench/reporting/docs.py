"""Writes result tables and the machine description into docs/performance*.md."""

import os
import re
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

from peerbench.harness import build
from peerbench.harness.build import NATIVE_DIRECTORY, REPOSITORY_ROOT
from peerbench.harness.workload import THREAD_COUNT

PAGES = sorted(REPOSITORY_ROOT.glob("docs/performance*.md"))


def describe_machine() -> str:
    def capture_output(*command: str) -> str:
        return subprocess.check_output(command, text=True).strip()

    cpu = dict(re.findall(r"(.+?)\s*: (.*)", Path("/proc/cpuinfo").read_text()))
    avx512_support = "AVX-512" if "avx512f" in cpu["flags"] else "no AVX-512"
    memory_gib = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 2**30
    packages = ["scikit-learn", "scikit-learn-intelex", "ydf", "onnxruntime", "tl2cgen", "polars"]
    packages += ["quadprog", "clarabel"]
    versions = [f"{package} {version(package)}" for package in packages]
    versions += [
        "ranger " + capture_output("Rscript", "-e", "cat(format(packageVersion('ranger')))")
    ]
    manifest = (NATIVE_DIRECTORY / "rust/peers/Cargo.toml").read_text()
    versions += map(" ".join, re.findall(r'(smartcore|linfa) = "=(.*)"', manifest))
    return (
        f"Measured on {THREAD_COUNT} cores of an {cpu['model name']} (family {cpu['cpu family']},"
        f" {avx512_support}) with {memory_gib:.0f} GiB, under Linux, where oneDAL chooses its"
        f" {build.detect_onedal_level()} kernels.\n"
        f"Versions: Rust {capture_output('rustc', '-V').split()[1]},"
        f" {', '.join(versions)}."
    )


def replace_marked_text(marker: str, text: str) -> None:
    """Replaces the text between the HTML comments named `marker`, on every page that has them."""
    start, end = f"<!-- {marker} -->\n", f"<!-- /{marker} -->"
    pages = [page for page in PAGES if end in page.read_text()]
    if not pages:
        sys.exit(f"no page docs/performance*.md has the marker {marker!r}")
    for page in pages:
        before, _, remainder = page.read_text().partition(start)
        page.write_text(f"{before}{start}\n{text}\n\n{end}{remainder.partition(end)[2]}")
