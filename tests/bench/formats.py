"""The tables for PETSc binary files against text, for growth with the file, and for hostile headers."""

import argparse
import os
import resource
import struct
import subprocess
import tempfile
import time
from pathlib import Path

from launch import (
    ENVIRONMENT,
    BenchmarkError,
    Row,
    against_target,
    launch,
    print_header,
    print_row,
    processor,
    program,
    require_two_cores,
)

BINARY_TARGET = 4.0
MOST_GROWTH = 1.3  # times that of the file
MEMORY_CAP, MOST_REFUSAL_SECONDS = 10**9, 1.0
ROUNDS = 5
MAT, VEC = 1211216, 1211214
BANNER = b"%%MatrixMarket matrix "
HOSTILE = {
    "text, 2e9 rows and one entry": BANNER + b"coordinate real general\n2000000000 2000000000 1\n1 1 1\n",
    "text, 1e15 entries": BANNER + b"coordinate real general\n1000000000 1000000000 1000000000000000\n1 1 1\n",
    "text, an array of 1e9 by 1e9": BANNER + b"array real general\n1000000000 1000000000\n1\n",
    "binary, 2e9 rows and entries": struct.pack(">5i", MAT, *[2 * 10**9] * 3, 1),
    "binary, 1e15 columns and no entry": struct.pack(">5q", MAT, 1, 10**15, 0, 0),
    "binary, dense, 1e12 by 1e12": struct.pack(">4q", MAT, 10**12, 10**12, -1),
    "binary, a Vec of 1e12": struct.pack(">2qd", VEC, 10**12, 1),
}


def write_pair(options: argparse.Namespace, folder: Path, grid: int) -> list[Path]:
    """The same matrix as text and as a binary."""
    paths = [folder / f"{grid}.{ending}" for ending in ("mtx", "petsc")]
    for path in paths:
        list(launch([program(options.build, "lamina"), "convert", f"gen:diffusion7:{grid}", path, "-q"], cores=2))
    return paths


def fastest(options: argparse.Namespace, paths: list[Path], ranks: int, cores: int) -> list[Row]:
    """Each file's best run. They take turns, and must give the model problem itself."""
    reader = program(options.build, "bench_read")
    (model,) = launch([reader, f"gen:diffusion7:{paths[0].stem}"], cores)
    rounds = [[run for path in paths for run in launch([reader, path], cores, ranks)] for _ in range(ROUNDS)]
    if any(run["checksum"] != model["checksum"] for runs in rounds for run in runs):
        raise BenchmarkError(f"on {ranks} ranks, the files do not hold the matrix that was written")
    return [min(runs, key=lambda run: float(run["seconds"])) for runs in zip(*rounds)]


def print_speeds(options: argparse.Namespace, paths: list[Path]) -> list[Row]:
    """Returns the runs on one core."""
    text_size, binary_size = (f"{path.stat().st_size / 1e6:.0f} MB" for path in paths)
    print_header(
        f"From a cached file to CSR, in seconds, on {processor()}",
        *("ranks", "cores", f"text, {text_size}", f"PETSc binary, {binary_size}", "ratio", "target"),
    )
    runs = {}
    for shape in ((1, 1), (1, 2), (2, 2)):
        runs[shape] = fastest(options, paths, *shape)
        text, binary = (run["seconds"] for run in runs[shape])
        print_row(*shape, f"{text:.3f}", f"{binary:.3f}", *against_target(text / binary, BINARY_TARGET))
    return runs[1, 1]


def print_growth(options: argparse.Namespace, small: list[Path], large: list[Path], large_runs: list[Row]) -> None:
    (idle,) = launch([program(options.build, "bench_read"), "gen:diffusion7:2"], cores=1)
    print_header(
        "A larger file against a smaller one, on one core; memory is the peak above that of an idle process",
        *("format", "bytes", "time", "memory", "at most"),
    )
    for few, many, before, after in zip(small, large, fastest(options, small, 1, 1), large_runs):
        size = many.stat().st_size / few.stat().st_size
        seconds = after["seconds"] / before["seconds"]
        held, then_held = (run["read_peak_bytes"] - idle["read_peak_bytes"] for run in (before, after))
        limit = MOST_GROWTH * size
        comparison = f"{limit:.1f}x" + ("" if max(seconds, then_held / held) <= limit else " (missed)")
        print_row(many.suffix, f"{size:.1f}x", f"{seconds:.1f}x", f"{then_held / held:.1f}x", comparison)


def print_refusals(options: argparse.Namespace, path: Path) -> None:
    print_header("Hostile headers, from command to exit, in 1 GB of address space", "file", "seconds", "at most")
    for name, contents in HOSTILE.items():
        path.write_bytes(contents)
        start = time.perf_counter()
        done = subprocess.run(
            [program(options.build, "lamina"), "info", path],
            env={**ENVIRONMENT, "OMP_NUM_THREADS": "2", **os.environ},
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (MEMORY_CAP, MEMORY_CAP)),
            capture_output=True,
            text=True,
            check=False,
        )
        seconds = time.perf_counter() - start
        if done.returncode != 2 or not done.stderr.startswith(str(path)):
            raise BenchmarkError(f"{name}: exit status {done.returncode}, and {done.stderr}")
        missed = "" if seconds <= MOST_REFUSAL_SECONDS else " (missed)"
        print_row(name, f"{seconds:.2f}", f"{MOST_REFUSAL_SECONDS:g}{missed}")


def formats(options: argparse.Namespace) -> None:
    require_two_cores()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        large = write_pair(options, folder, options.grid)
        small = write_pair(options, folder, round(options.grid / 10 ** (1 / 3)))
        print_growth(options, small, large, print_speeds(options, large))
        print_refusals(options, folder / "hostile")
