"""The large application systems on a GPU in other ways than the default, each against the default in the same run."""

import argparse
from pathlib import Path

import figures
from launch import CORES, BenchmarkError, Row, launch, print_header, print_row
from time_to_solution import make_systems

WAYS = {
    "opencl": "backend=opencl",
    "vulkan": "backend=vulkan",
    "hot-tier": "hot_tier_bytes={quarter}",
    "mixed": "precision=mixed",
    "16-rhs": "columns=16",
}


def print_way(system: str, way: str, run: Row, default: Row) -> None:
    whole, default_whole = (row["seconds"]["total"] for row in (run, default))
    print_row(
        *(system, way, f"{run['method']} + {run['preconditioner']}", run["iterations"]),
        *(f"{whole:.2f}", f"{whole / default_whole:.1f}x"),
        *(
            f"{1e3 * run['iteration']:.2f}",
            f"{default['iteration'] / run['iteration']:.0%}" if run["iteration"] else "",
        ),
    )


def applications_ways(options: argparse.Namespace) -> None:
    """A MATRIX is the name of a system or of a way. The default is each way, on the systems that `auto` iterates on."""
    recorded = figures.load()["large"]
    iterative = [
        name for name, row in recorded.items() if figures.HINTED not in name and row["lamina"]["iterations"] > 5
    ]
    names = [word for word in options.matrices if word not in WAYS] or iterative
    ways = [word for word in options.matrices if word in WAYS] or list(WAYS)
    folder, faults = make_systems(options, "large", names), []
    print_header(
        "One rank; the speed of an iteration is a share of the default's",
        *("system", "way", "plan", "iterations", "A to x, s", "over the default", "an iteration, ms", "speed"),
    )
    script = [options.python, "-B", Path(__file__).with_name("repeated_solves.py")]
    for name in names:
        try:
            words = [*script, folder / f"{name}.petsc", *(WAYS[way] for way in ways)]
            runs = list(launch(words, len(CORES), PYTHONPATH=str(options.build.resolve() / "python")))
        except BenchmarkError as error:
            faults.append(f"{name}: {error}")
            continue
        for way, run in zip(("default", *ways), runs):
            print_way(name, way, run, runs[0])
            faults += [] if run["right"] else [f"{name}, {way}: x fails SciPy's check"]
    if faults:
        raise BenchmarkError("; ".join(faults))
