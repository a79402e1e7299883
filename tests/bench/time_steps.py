"""New values at every step."""

import argparse
from pathlib import Path

from launch import CORES, PETSC_VARIABLES, BenchmarkError, against_target, launch, print_header, print_row, program

STEPS = 200
MULTIGRIDS = [f"-pc_type {pc} -renew {steps}" for pc in ("gamg", "hypre") for steps in (25, STEPS)]
CASES = ((2, 1e-3, MULTIGRIDS, 3.0), (3, 1e-3, MULTIGRIDS, 4.0))
SHORT_CASES = tuple((2, time_step, ["-pc_type jacobi"], 1.0) for time_step in (1e-5, 1e-6, 1e-8))


def steps(options: argparse.Namespace) -> None:
    binary = program(options.build, "bench_steps", " and PETSc")
    settings = {f"LAMINA_{key.upper()}": value for key, value in (word.split("=", 1) for word in options.settings)}
    print_header(
        f"{STEPS} steps of nonlinear heat conduction with 100,000 cells, on one core",
        *("dimensions", "time step", "PETSc's best", "its s (iterations)", "Lamina s (iterations)", "ratio", "target"),
    )
    for dimensions, time_step, peers, target in (*CASES, *SHORT_CASES):
        words = [binary, dimensions, STEPS, time_step]
        [own] = launch(words, 1, 1, **settings)
        runs = {peer: run for peer in peers for run in launch([*words, *peer.split()], 1, 1, **PETSC_VARIABLES)}
        best = min(runs, key=lambda peer: runs[peer]["seconds"])
        cells = (f"{run['seconds']:.2f} ({run['iterations']})" for run in (runs[best], own))
        ratio = runs[best]["seconds"] / own["seconds"]
        print_row(dimensions, f"{time_step:g}", f"`{best}`", *cells, *against_target(ratio, target))


def steps_gpu(options: argparse.Namespace) -> None:
    print_header("A step of heat-p2 with device arrays", "check", "start", "iterations", "first s", "median s")
    script = Path(__file__).with_name("gpu_steps.py")
    for row in launch(
        [options.python, "-B", script, "large", *options.settings],
        len(CORES),
        PYTHONPATH=str(options.build.resolve() / "python"),
    ):
        if not row["right"]:
            raise BenchmarkError("x fails SciPy's check")
        print_row(row["check"], row["start"], row["iterations"], f"{row['first']:.3f}", f"{row['seconds']:.3f}")
