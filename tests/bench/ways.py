"""The large application systems on a GPU in other ways than the default, each against the default in the same run."""

import argparse
from pathlib import Path

import figures
from launch import BenchmarkError, Row, print_header, print_row
from memory_tiers import lamina
from time_to_solution import PHASES, make_systems

WAYS = {
    "opencl": "--backend opencl",
    "vulkan": "--backend vulkan",
    "hot-tier": "--hot-tier-bytes {quarter}",
    "mixed": "--precision mixed",
    "16-rhs": "--columns 16",
}


def figures_of(run: Row) -> tuple[float, float]:
    """The seconds from A to x, and of an iteration."""
    return sum(run["seconds"][phase] for phase in PHASES), run["iterate_seconds"] / max(run["iterations"], 1)


def fastest(options: argparse.Namespace, system: Path, *flags: str) -> Row:
    """The first run may have to compile kernels."""
    return min((lamina(options, "solve", system, *flags) for _ in range(options.runs)), key=figures_of)


def print_way(system: Path, way: str, run: Row, default: Row) -> None:
    (whole, iteration), (default_whole, default_iteration) = figures_of(run), figures_of(default)
    print_row(
        *(system.stem, way, f"{run['method']} + {run['preconditioner']}", run["iterations"]),
        *(f"{whole:.2f}", f"{whole / default_whole:.1f}x"),
        *(f"{1e3 * iteration:.2f}", f"{default_iteration / iteration:.0%}"),
    )


def applications_ways(options: argparse.Namespace) -> None:
    """A MATRIX is the name of a system or of a way. The default is each way, on the systems whose peers iterate."""
    recorded = figures.load()["large"]
    iterative = [name for name, row in recorded.items() if figures.HINTED not in name and row["peer"]["iterations"]]
    names = [word for word in options.matrices if word not in WAYS] or iterative
    folder, faults = make_systems(options, "large", names), []
    print_header(
        "One rank; the speed of an iteration is a share of the default's",
        *("system", "way", "plan", "iterations", "A to x, s", "over the default", "an iteration, ms", "speed"),
    )
    for system in (folder / f"{name}.petsc" for name in names):
        default = fastest(options, system)
        print_way(system, "default", default, default)
        for way in [word for word in options.matrices if word in WAYS] or WAYS:
            flags = WAYS[way].format(quarter=default["resident_bytes"] // 4).split()
            try:
                print_way(system, way, fastest(options, system, *flags), default)
            except BenchmarkError as error:
                faults.append(f"{system.stem}, {way}: {error}")
    if faults:
        raise BenchmarkError("; ".join(faults))
