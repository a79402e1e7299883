"""`auto` against the trees that an expert would try, on the application systems."""

import argparse
import shlex
from pathlib import Path
from typing import Optional

import figures
from launch import CORES, BenchmarkError, against_target, print_header, print_row
from memory_tiers import lamina
from time_to_solution import make_systems, seconds_of

MOST_OVER_BEST = 1.3
SYMMETRIC_LEVELS = ("--pc.coarsening smoothed-aggregation", "--pc.coarsening aggregation --pc.cycle w", "--pc.degree 1")
# By the plan that `auto` ends with. A change is added to its flags, unless it names a preconditioner.
CHANGES = {
    "cg amg": (*SYMMETRIC_LEVELS, "--precision mixed", "--method cg --pc jacobi"),
    "gmres amg": ("--method bicgstab", "--pc.cycle v", "--precision mixed"),
    "bicgstab amg": ("--method gmres", "--pc.cycle w", "--method bicgstab --pc ilu0", "--method bicgstab --pc jacobi"),
    "direct": ("--direct-precision single", "--direct-precision double"),
    "other": ("--method bicgstab", "--restart 20", "--precision mixed"),
}


def try_flags(options: argparse.Namespace, system: Path, cores: int, flags: str, limit: float) -> Optional[float]:
    """None where they fail, or do not suit the system."""
    try:
        words = ("solve", system, *shlex.split(flags), "--time-limit", f"{limit:.1f}")
        return min(seconds_of(lamina(options, *words, cores=cores)) for _ in range(options.runs))
    except BenchmarkError:
        return None


def compare(options: argparse.Namespace, size: str, cores: int) -> None:
    names = options.matrices or [name for name in figures.load()[size] if figures.HINTED not in name]
    folder = make_systems(options, size, names)
    print_header(
        f"The {size} systems from A to x, the least of {options.runs} runs",
        *("system", "auto s", "best by hand", "its s", "auto's speed", "target"),
    )
    for system in (folder / f"{name}.petsc" for name in names):
        auto = min((lamina(options, "solve", system, cores=cores) for _ in range(options.runs)), key=seconds_of)
        plan = "direct" if auto["method"] == "direct" else f"{auto['method']} {auto['preconditioner']}"
        trees = {
            change or "auto's own": change if "--pc " in change else f"{auto['flags']} {change}"
            for change in ("", *CHANGES.get(plan, CHANGES["other"]))
        }
        limit = auto["seconds"]["total"] + 0.5
        timed = {name: try_flags(options, system, cores, flags, limit) for name, flags in trees.items()}
        least, best = min((seconds, name) for name, seconds in timed.items() if seconds is not None)
        speed = against_target(least / seconds_of(auto), round(1 / MOST_OVER_BEST, 2))
        print_row(system.stem, f"{seconds_of(auto):.3f}", best, f"{least:.3f}", *speed)


def trees_gpu(options: argparse.Namespace) -> None:
    compare(options, "large", len(CORES))


def trees_cpu(options: argparse.Namespace) -> None:
    compare(options, "small", 1)
