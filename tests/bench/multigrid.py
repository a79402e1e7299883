"""The tables for algebraic multigrid: against PETSc's two, against Jacobi and `auto`, and by size and ranks."""

import argparse
from collections.abc import Sequence

from launch import (
    PETSC_VARIABLES,
    BenchmarkError,
    Row,
    against_target,
    cpu_backend,
    launch,
    print_header,
    print_row,
    processor,
    program,
    require_two_cores,
)
from memory_tiers import lamina

RTOL = 1e-8  # as in petsc_solve.c
AMG, JACOBI = (("--method", "cg", "--pc", name) for name in ("amg", "jacobi"))
WITH_ONES = ("gen:poisson7:", "gen:poisson27:", "gen:anisotropic:")

CPU_TARGETS = {"gen:poisson7:128": 2.0, "gen:jumps:100": 1.5, "gen:elasticity:40": 1.5}
GPU_MATRICES = (
    *("gen:poisson7:256", "gen:poisson27:160", "gen:anisotropic:256"),
    *("gen:jumps:200", "gen:elasticity:80", "gen:geometric:5000000"),
)
MOST_OVER_BETTER = 1.3
SIZES, RANKS = ("gen:poisson7:64", "gen:poisson7:128", "gen:poisson7:256"), (1, 2, 4, 16)
MOST_BY_SIZE, MOST_BY_RANKS, MOST_COMPLEXITY = 30, 20, 1.7


def prefixed(prefix: str, options: dict[str, object]) -> str:
    return " ".join(f"-{prefix}{name} {value}" for name, value in options.items())


def boomeramg(**tuning: object) -> tuple[str, str]:
    """A label and PETSc's options. With a block size, hypre coarsens each of a node's unknowns by itself."""
    common = {"coarsen_type": "HMIS", "interp_type": "ext+i", "P_max": 4, "no_CF": "true"}
    sweeps = {"relax_type_down": "SOR/Jacobi", "relax_type_up": "backward-SOR/Jacobi"}
    return prefixed("", tuning), "-pc_type hypre " + prefixed("pc_hypre_boomeramg_", {**common, **sweeps, **tuning})


def gamg(smoother: str, **tuning: object) -> tuple[str, str]:
    smoothers = {
        "Chebyshev 2": "",
        "Chebyshev 1": "-mg_levels_ksp_max_it 1",
        "SOR": "-mg_levels_ksp_max_it 1 -mg_levels_ksp_type richardson -mg_levels_pc_type sor",
    }
    label = f"{smoother} {prefixed('', tuning)}".strip()
    return label, f"-pc_type gamg {smoothers[smoother]} {prefixed('pc_gamg_', tuning)}"


SCALAR_PEERS = {
    "GAMG": (gamg("SOR", aggressive_coarsening=2), gamg("SOR", agg_nsmooths=0, threshold=0.01)),
    "BoomerAMG": (boomeramg(agg_nl=1), boomeramg(agg_nl=2, agg_num_paths=2), boomeramg(agg_nl=3, agg_num_paths=2)),
}
# GAMG's SOR breaks down on these. BoomerAMG's nodal coarsening is slower, with the rigid-body modes or without.
SOLID_PEERS = {
    "GAMG": (gamg("Chebyshev 2"), gamg("Chebyshev 1"), gamg("Chebyshev 1", agg_nsmooths=0)),
    "BoomerAMG": (boomeramg(agg_nl=1, strong_threshold=0.5), boomeramg(agg_nl=2, strong_threshold=0.5)),
}


def system(matrix: str) -> list[str]:
    return ["solve", matrix, "--rtol", str(RTOL), *(["-b", "ones"] if matrix.startswith(WITH_ONES) else [])]


def whole_seconds(run: Row) -> float:
    return float(run["seconds"]["setup"] + run["seconds"]["solve"])


def working_seconds(run: Row) -> float:
    """Multigrid's set-up and the iterations, which leaves out what every method pays alike."""
    return float(run.get("multigrid", {}).get("setup_seconds", 0) + run["iterate_seconds"])


def plan_of(run: Row) -> str:
    return f"{run['method']} + {run['preconditioner']}"


def levels_of(run: Row) -> Row:
    if "multigrid" not in run:
        raise BenchmarkError(f"{run['matrix']['source']} was solved without multigrid: {plan_of(run)}")
    levels: Row = run["multigrid"]
    return levels


def at_most(value: float, most: float, unit: str = "") -> str:
    return f"{most:g}{unit}" + (" (missed)" if value > most else "")


def fastest_peer(
    options: argparse.Namespace, matrix: str, variants: Sequence[tuple[str, str]], ranks: int = 2, **variables: str
) -> Row:
    solver = program(options.build, "bench_petsc_solve", " and PETSc")
    words = [solver, matrix, *(["--ones"] if matrix.startswith(WITH_ONES) else [])]
    runs = [
        {**run, "label": label}
        for label, flags in variants
        for run in launch(words, ranks, ranks, PEER_OPTIONS=flags, **PETSC_VARIABLES, **variables)
    ]
    return min(runs, key=whole_seconds)


def multigrid_cpu(options: argparse.Namespace) -> None:
    def print_run(matrix: str, solver: str, run: Row, *comparison: str) -> None:
        seconds = (run["seconds"]["setup"], run["seconds"]["solve"], whole_seconds(run))
        print_row(matrix, solver, run["iterations"], *(f"{part:.2f}" for part in seconds), *comparison)

    require_two_cores()
    print_header(
        f"CG with multigrid on two ranks of {processor()}; each peer with its fastest options",
        *("matrix", "solver", "iterations", "set-up s", "solve s", "both s", "better peer over Lamina", "target"),
    )
    versions = set()
    for matrix in options.matrices or CPU_TARGETS:
        peers = SOLID_PEERS if matrix.startswith("gen:elasticity:") else SCALAR_PEERS
        times = []
        for name in () if options.no_peers else peers:
            peer = fastest_peer(options, matrix, peers[name])
            print_run(matrix, f"{name}, `{peer['label']}`", peer, "-", "-")
            times.append(whole_seconds(peer))
            versions.add(peer["name"])
        own = lamina(options, *system(matrix), *AMG, "--backend", cpu_backend(), cores=2, ranks=2)
        if own["residual"] > RTOL:
            raise BenchmarkError(f"{matrix}: Lamina stopped at {own['residual']:.1e}, and its peers go to {RTOL}")
        ratio = min(times) / whole_seconds(own) if times else None
        print_run(matrix, f"Lamina, {plan_of(own)}", own, *against_target(ratio, CPU_TARGETS.get(matrix)))
    for version in versions:
        print(f"\nThe peers ran in {version}.")


def multigrid(options: argparse.Namespace) -> None:
    def solve_cells(run: Row) -> list[str]:
        return [run["iterations"], f"{run['iterate_seconds']:.3f}", f"{run['seconds']['solve']:.3f}"]

    print_header(
        "CG with multigrid and with Jacobi, and the defaults against the better of the two; one rank; times in s",
        *("matrix", "device", "AMG set-up", "iterations", "iterating", "solve", "complexity"),
        *("Jacobi iterations", "iterating", "solve", "auto chose"),
        *("auto over better: AMG set-up + iterating", "at most", "auto over better: setup + solve"),
    )
    for matrix in options.matrices or GPU_MATRICES:
        amg, jacobi, auto = (lamina(options, *system(matrix), *plan) for plan in (AMG, JACOBI, ()))
        levels = levels_of(amg)
        working, whole = (time(auto) / min(time(amg), time(jacobi)) for time in (working_seconds, whole_seconds))
        print_row(
            *(matrix, amg["name"], f"{levels['setup_seconds']:.3f} ({levels['built_on']})", *solve_cells(amg)),
            *(f"{levels['operator_complexity']:.2f}", *solve_cells(jacobi), plan_of(auto)),
            *(f"{working:.2f}x", at_most(working, MOST_OVER_BETTER, "x"), f"{whole:.2f}x"),
        )


def print_growth(
    options: argparse.Namespace, title: str, cases: Sequence[tuple[str, int]], most: int, *flags: str
) -> None:
    print_header(title, "matrix", "device", "ranks", "iterations", "growth", "at most", "complexity", "at most")
    first = 0
    for matrix, ranks in cases:
        run = lamina(options, *system(matrix), *AMG, *flags, ranks=ranks)
        first = first or run["iterations"]
        growth, complexity = 100 * (run["iterations"] - first) / first, levels_of(run)["operator_complexity"]
        print_row(
            *(matrix, run["name"], ranks, run["iterations"], f"{growth:+.0f}%", at_most(growth, most, "%")),
            f"{complexity:.2f}",
            at_most(complexity, MOST_COMPLEXITY) if matrix.startswith("gen:poisson7:") else "-",
        )


def multigrid_scaling(options: argparse.Namespace) -> None:
    matrices = options.matrices or SIZES
    print_growth(options, "Multigrid's iterations by size", [(matrix, 1) for matrix in matrices], MOST_BY_SIZE)
    spread = [(matrices[len(matrices) // 2], ranks) for ranks in RANKS]
    print_growth(options, "Multigrid's iterations by ranks", spread, MOST_BY_RANKS, "--backend", cpu_backend())
