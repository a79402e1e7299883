"""Time to solution with a CPU rank on each core: against PETSc on the same rows, and against one rank's threads."""

import argparse
from pathlib import Path

from launch import CORES, Row, against_target, cpu_backend, print_header, print_row, processor
from memory_tiers import lamina
from multigrid import at_most, boomeramg, fastest_peer, gamg, whole_seconds
from time_to_solution import make_systems, median_run, seconds_of, step

OVER_PEER, MOST_OVER_THREADS = 2.0, 1.2
SINGULAR = {"relax_type_coarse": "symmetric-SOR/Jacobi"}
PEERS = {
    "heat-p2": (boomeramg(agg_nl=1), boomeramg(agg_nl=2, agg_num_paths=2)),
    "pressure": (boomeramg(agg_nl=1, **SINGULAR), boomeramg(agg_nl=2, agg_num_paths=2, **SINGULAR)),
    "solid-p1": (gamg("Chebyshev 2", threshold=0), gamg("Chebyshev 1", threshold=0)),
}
SOLIDS = ("solid-p1",)


def time_lamina(options: argparse.Namespace, system: Path, ranks: int) -> Row:
    runs = [lamina(options, "solve", system, "--backend", cpu_backend(), ranks=ranks) for _ in range(options.runs)]
    return median_run(
        [{**run, "phases": run["seconds"], "seconds": seconds_of(run)} for run in runs]
    )


def print_system(options: argparse.Namespace, system: Path) -> None:
    copy, coordinates = (system.with_name(f"{system.stem}-{part}.petsc") for part in ("parts", "coordinates"))
    if not copy.exists():
        step(options, "order", system, copy, coordinates)
    hint = {"PEER_COORDINATES": str(coordinates)} if system.stem in SOLIDS else {}
    peer = None if options.no_peers else fastest_peer(options, str(copy), PEERS[system.stem], len(CORES), **hint)
    for rows, file in (("in parts", copy), ("as assembled", system)):
        own, threads = (time_lamina(options, file, ranks) for ranks in (len(CORES), 1))
        over = own["seconds"] / threads["seconds"]
        speed_up = whole_seconds(peer) / own["seconds"] if peer else None
        print_row(
            *(system.stem, rows, f"{whole_seconds(peer):.2f} ({peer['iterations']})" if peer else "-"),
            *(f"{own['seconds']:.2f} ({own['iterations']})", f"{own['phases']['partition']:.2f}"),
            *against_target(speed_up, OVER_PEER if file is copy else None),
            *(f"{threads['seconds']:.2f} ({threads['iterations']})", f"{over:.2f}x"),
            at_most(over, MOST_OVER_THREADS, "x"),
        )


def applications_ranks(options: argparse.Namespace) -> None:
    names = [name for name in PEERS if name in (options.matrices or PEERS)]
    folder = make_systems(options, "large", names)
    print_header(
        f"Seconds (iterations) from A to x on {len(CORES)} ranks of {processor()}; PETSc always has the rows in parts",
        *("system", "Lamina's rows", "PETSc", "Lamina", "of it partitioning", "speed-up", "target"),
        *("one rank's threads", "ranks over threads", "at most"),
    )
    for name in names:
        print_system(options, folder / f"{name}.petsc")
