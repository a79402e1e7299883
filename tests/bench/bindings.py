"""What a binding adds to the C API's time."""

import argparse
from pathlib import Path

from launch import launch, print_header, print_row, program

# Else glibc returns memory to the system in some turns, on either side, and the page faults outweigh the difference.
STEADY_HEAP = f"glibc.malloc.trim_threshold={1 << 30}:glibc.malloc.mmap_threshold={1 << 25}"


def python(options: argparse.Namespace) -> None:
    words = [
        options.python,
        "-B",
        Path(__file__).with_name("python_calls.py"),
        program(options.build, "libbench_calls.so"),
    ]
    first, *rows = launch(words, 1, PYTHONPATH=str(options.build.resolve() / "python"), GLIBC_TUNABLES=STEADY_HEAP)
    print_header(
        f"Python against the C API on one core; the first call, which starts MPI, takes {1e3 * first['first']:.0f} ms",
        *("rows", "call", "C ms", "Python ms", "added", "at most 10% or 1 ms"),
    )
    for row in rows:
        c, added = 1e3 * row["c"], 1e3 * (row["python"] - row["c"])
        cells = (f"{c:.2f}", f"{c + added:.2f}", f"{added:.2f} ms, {added / c:.0%}")
        print_row(f"{row['rows']:,}", row["call"], *cells, "met" if added <= max(1, c / 10) else "missed")
