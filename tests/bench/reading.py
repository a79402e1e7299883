"""The tables for the time to read a file and for peak host memory."""

import argparse
import statistics
import tempfile
from pathlib import Path

from launch import CORES, BenchmarkError, Row, against_target, launch, print_header, print_row, processor, program

SCIPY_TARGET = 1.3
MANY_RANKS, MANY_RANKS_TARGET = 16, 8.0
MOST_BYTES_AN_ENTRY = 40
ROUNDS = 5
SCIPY_READ = Path(__file__).with_name("scipy_read.py")


def measure(options: argparse.Namespace, path: Path) -> tuple[list[Row], dict[tuple[int, int], list[Row]]]:
    """SciPy's runs, and Lamina's by ranks and cores. Each run is a new process, and they take turns."""
    reader = program(options.build, "bench_read")
    shapes = [(1, 1), (1, 2), (2, 2)] + ([(MANY_RANKS, MANY_RANKS)] if len(CORES) >= MANY_RANKS else [])
    peer: list[Row] = []
    own: dict[tuple[int, int], list[Row]] = {shape: [] for shape in shapes}
    for turn in range(ROUNDS):
        peer += launch([options.python, SCIPY_READ, "read", path], cores=2)
        for (ranks, cores), runs in own.items():
            solve = ["--solve"] if turn == 0 and cores == 2 else []
            runs += launch([reader, *solve, *options.settings, path], cores, ranks)
            if runs[-1]["checksum"] != peer[-1]["checksum"]:
                raise BenchmarkError(f"on {ranks} ranks, Lamina and SciPy read different matrices from {path}")
    return peer, own


def median_seconds(runs: list[Row]) -> float:
    return statistics.median(float(run["seconds"]) for run in runs)


def bytes_an_entry(runs: list[Row], key: str) -> str:
    peak = max((run[key] / run["entries"] for run in runs if key in run), default=None)
    return "-" if peak is None else f"{peak:.1f}" + ("" if peak <= MOST_BYTES_AN_ENTRY else " (missed)")


def print_tables(options: argparse.Namespace, path: Path) -> None:
    peer, own = measure(options, path)
    megabytes = path.stat().st_size / 1e6
    print_header(
        f"From a cached file ({megabytes:.0f} MB, {own[1, 1][0]['entries']:,} entries) to CSR, on {processor()}",
        *("reader", "ranks", "cores", "seconds", "MB/s", "against", "ratio", "target"),
    )
    scipy_seconds = median_seconds(peer)
    print_row(peer[0]["name"], "-", 2, f"{scipy_seconds:.3f}", f"{megabytes / scipy_seconds:.0f}", "-", "-", "-")
    for (ranks, cores), runs in own.items():
        seconds = median_seconds(runs)
        comparison = ["-", "-", "-"]
        if cores == 2:
            comparison = ["SciPy", *against_target(scipy_seconds / seconds, SCIPY_TARGET)]
        elif cores == MANY_RANKS:
            comparison = ["one core", *against_target(median_seconds(own[1, 1]) / seconds, MANY_RANKS_TARGET)]
        print_row("Lamina", ranks, cores, f"{seconds:.3f}", f"{megabytes / seconds:.0f}", *comparison)
    if len(CORES) < MANY_RANKS:
        print(f"\n{MANY_RANKS} ranks were not run: there are {len(CORES)} cores.")

    print_header(
        "Peak resident memory of whole processes, summed over the ranks, in bytes an entry; the same processes hold "
        "the idle share on a matrix of eight rows",
        *("ranks", "cores", "reading", "idle share", "whole solve", "idle share", "back end", "target"),
    )
    for (ranks, cores), runs in own.items():
        backend = runs[0].get("backend")
        solve = ["--solve", *options.settings, f"backend={backend}"] if backend else []
        (idle,) = launch([program(options.build, "bench_read"), *solve, "gen:diffusion7:2"], cores, ranks)
        cells = []
        for key in ("read_peak_bytes", "solve_peak_bytes"):
            cells += [bytes_an_entry(runs, key), f"{idle[key] / runs[0]['entries']:.1f}" if key in idle else "-"]
        print_row(ranks, cores, *cells, backend or "-", MOST_BYTES_AN_ENTRY)


def read(options: argparse.Namespace) -> None:
    if len(CORES) < 2:
        raise BenchmarkError("the comparison with SciPy needs two cores")
    for matrix in options.matrices:
        print_tables(options, Path(matrix))
    if not options.matrices:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "diffusion.mtx"
            list(launch([options.python, SCIPY_READ, "write", path, options.grid], len(CORES)))
            print_tables(options, path)
