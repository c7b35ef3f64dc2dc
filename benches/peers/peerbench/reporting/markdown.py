"""Formats results as Markdown tables, with a row for each workload."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from statistics import geometric_mean, median

from peerbench.harness.implementation import Implementation
from peerbench.harness.protocol import Results, WorkloadRecords

Measurement = Callable[[WorkloadRecords], float]

SUPERSCRIPTS = "⁰¹²³⁴"


@dataclass(frozen=True)
class Column:
    """`format_cell` raises KeyError if there is no result. `averaged` feeds the geometric mean."""

    title: str
    format_cell: Callable[[WorkloadRecords], str]
    averaged: Measurement | None = None


def format_number(number: float) -> str:
    return f"{number:,.0f}" if abs(number) >= 99.95 else f"{number:#.3g}"


def format_duration(seconds: float) -> str:
    units = (("s", 1.0), ("ms", 1e-3), ("µs", 1e-6))
    unit, size = next((pair for pair in units if seconds >= pair[1]), ("ns", 1e-9))
    return f"{format_number(seconds / size)} {unit}"


def measure_seconds(implementation: Implementation, step: str) -> Measurement:
    """The median time over the rounds. For `predict_rows`, it is the time per row."""

    def measure(records: WorkloadRecords) -> float:
        record = records[implementation.name]
        return float(median(record[step]) / (record["test rows"] if step == "predict_rows" else 1))

    return measure


def measure_field(implementation: Implementation, key: str) -> Measurement:
    return lambda records: float(records[implementation.name][key])


def make_time_column(
    implementation: Implementation, step: str, title: str = "", with_score: bool = False
) -> Column:
    def format_cell(records: WorkloadRecords) -> str:
        record = records[implementation.name]
        if step == "fit" and "timed out after" in record:
            return f"over {record['timed out after']:g} s"
        round_count = len(record[step])
        text = (
            format_duration(measure_seconds(implementation, step)(records))
            + SUPERSCRIPTS[round_count : round_count + 1]
        )
        return f"{text} ({record['score']:.3f})" if with_score else text

    return Column(title or implementation.name, format_cell)


def make_size_column(implementation: Implementation, key: str, title: str = "") -> Column:
    size = measure_field(implementation, key)
    return Column(
        title or implementation.name, lambda records: f"{format_number(size(records) / 1e6)} MB"
    )


def make_ratio_column(
    title: str, numerator: Measurement, denominator: Measurement, with_mean: bool = True
) -> Column:
    def measure(records: WorkloadRecords) -> float:
        return numerator(records) / denominator(records)

    return Column(
        title, lambda records: format_number(measure(records)), measure if with_mean else None
    )


def make_speedup_column(
    subject: Implementation, peer: Implementation, step: str, title: str = ""
) -> Column:
    return make_ratio_column(
        title or f"{peer.name} ÷ {subject.name}",
        measure_seconds(peer, step),
        measure_seconds(subject, step),
    )


def format_table(results: Results, columns: list[Column]) -> str:
    def format_cell(column: Column, records: WorkloadRecords) -> str:
        with suppress(KeyError, ZeroDivisionError):
            return column.format_cell(records)
        return "–"

    def format_mean(column: Column) -> str:
        with suppress(KeyError, ZeroDivisionError):
            if column.averaged:
                return format_number(geometric_mean(map(column.averaged, results.values())))
        return ""

    lines = [["workload", *(column.title for column in columns)], ["---"] + ["--:"] * len(columns)]
    lines += [
        [name, *(format_cell(column, records) for column in columns)]
        for name, records in results.items()
    ]
    if any(means := list(map(format_mean, columns))):
        lines.append(["geometric mean", *means])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
