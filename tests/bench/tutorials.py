"""The table for PETSc's own tutorials, unchanged, through the plug-in."""

import argparse
import math
import os
import struct
import subprocess
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from launch import ENVIRONMENT, PETSC_VARIABLES, BenchmarkError, print_header, print_row

MOST_RATIO, RUNS = 1.5, 5


class Tutorial(NamedTuple):
    source: str
    problem: str
    recommended: str  # the solver of the tutorial's own tests
    tolerance: float  # of the difference between the two solutions
    prefix: str = ""
    floating: slice = slice(0)  # the unknowns that are determined only up to a constant


STOKES_MULTIGRID = (
    "ksp_type=gcr ksp_gcr_restart=60 ksp_norm_type=unpreconditioned pc_type=mg pc_mg_levels=4 pc_use_amat=false "
    "pc_mg_galerkin=pmat mg_levels_pc_type=fieldsplit mg_levels_pc_fieldsplit_block_size=3 "
    "mg_levels_pc_fieldsplit_0_fields=0,1 mg_levels_pc_fieldsplit_1_fields=2 mg_levels_fieldsplit_0_pc_type=sor "
    "mg_levels_fieldsplit_1_pc_type=sor mg_levels_ksp_type=chebyshev mg_levels_ksp_max_it=1 "
    "mg_levels_ksp_chebyshev_esteig=0,0.2,0,1.1"
)
ICE_MULTIGRID = (
    "thi_mat_type=sbaij ksp_type=fgmres pc_type=mg pc_mg_type=full mg_levels_ksp_type=gmres mg_levels_ksp_max_it=1 "
    "mg_levels_pc_type=icc"
)
SINKER = "c_str=3 sinker_eta0=1 sinker_eta1=100 sinker_dx=0.4 sinker_dy=0.3 mx=128 my=128"
BRUSSELATOR = "da_grid_x=2000 ts_type=rosw ts_rosw_type=2p ts_dt=5e-2"
TUTORIALS = {
    "ksp ex43": Tutorial("ksp/ksp/tutorials/ex43.c", SINKER, STOKES_MULTIGRID, 1e-4, "stokes_", slice(2, None, 3)),
    "snes ex19": Tutorial("snes/tutorials/ex19.c", "da_refine=5 lidvelocity=100 grashof=1e3", "pc_type=mg", 1e-6),
    "snes ex48": Tutorial("snes/tutorials/ex48.c", "M=6 P=4 da_refine=2", ICE_MULTIGRID, 1e-6),
    "ts ex25": Tutorial("ts/tutorials/ex25.c", BRUSSELATOR + " ts_adapt_type=none", "", 1e-6),
    "ts ex25, adaptive steps": Tutorial("ts/tutorials/ex25.c", BRUSSELATOR, "", 1e-6),
}


def flags(settings: str, prefix: str = "") -> list[str]:
    pairs = (setting.split("=") for setting in settings.split())
    return [word for key, value in pairs for word in (f"-{prefix}{key}", value)]


def run(words: list[str], folder: Path) -> str:
    environment = {**ENVIRONMENT, **PETSC_VARIABLES, "OMP_NUM_THREADS": "1", **os.environ}
    try:
        done = subprocess.run(words, cwd=folder, env=environment, capture_output=True, text=True, check=False)
    except OSError as error:
        raise BenchmarkError(str(error)) from error
    if done.returncode != 0:
        raise BenchmarkError(f"{words[0]} exited with status {done.returncode}: {done.stderr[-500:]}")
    return done.stdout


def solution(words: list[str], tutorial: Tutorial, folder: Path) -> list[float]:
    """Any linear or nonlinear solve that fails is an error."""
    solver, file = tutorial.prefix + tutorial.source.split("/")[0], folder / "solution"
    strict = [f"-{tutorial.prefix}{kind}_error_if_not_converged" for kind in ("ksp", "snes")]
    run([*words, *strict, f"-{solver}_view_solution", f"binary:{file}"], folder)
    data = file.read_bytes()
    count = struct.unpack_from(">i", data, 4)[0]
    x = list(struct.unpack_from(f">{count}d", data, 8))
    floating = x[tutorial.floating]
    mean = sum(floating) / max(len(floating), 1)
    x[tutorial.floating] = [value - mean for value in floating]
    return x


def seconds(words: list[str], folder: Path) -> float:
    start = time.perf_counter()
    run(words, folder)
    return time.perf_counter() - start


def measure(name: str, tutorial: Tutorial, options: argparse.Namespace, folder: Path) -> None:
    source, plugin = options.tutorials.resolve() / tutorial.source, options.build.resolve() / "lib/liblamina_pc.so"
    if not source.exists() or not plugin.exists():
        raise BenchmarkError(f"needs {plugin}, and {source} from libpetsc3.18-dev-examples or --tutorials")
    program = str(folder / source.stem)
    petsc = run(["pkg-config", "--cflags", "--libs", "PETSc"], folder).split()
    run(["mpicc", "-O2", "-w", str(source), *petsc, "-lm", "-o", program], folder)
    settings = flags(" ".join(options.settings), f"{tutorial.prefix}pc_lamina_")
    theirs = [program, *flags(tutorial.problem), *flags(tutorial.recommended, tutorial.prefix)]
    ours = [program, *flags(tutorial.problem), "-dll_append", str(plugin), f"-{tutorial.prefix}pc_type", "lamina"]
    ours += settings
    expected, found = (solution(words, tutorial, folder) for words in (theirs, ours))
    difference = math.dist(expected, found) / math.hypot(*expected)
    if not difference <= tutorial.tolerance:
        raise BenchmarkError(f"{name}: the solutions differ by {difference:.1e}")
    turns = [(seconds(theirs, folder), seconds(ours, folder)) for _ in range(RUNS)]
    peer, own = (min(times) for times in zip(*turns))
    missed = f" (missed {MOST_RATIO}x)" if own > MOST_RATIO * peer else ""
    print_row(name, f"{len(found):,}", f"{peer:.3f}", f"{own:.3f}", f"{own / peer:.2f}x{missed}", f"{difference:.0e}")


def tutorials(options: argparse.Namespace) -> None:
    print_header(
        f"PETSc's tutorials on one core: the whole process, best of {RUNS}",
        *("tutorial", "rows", "recommended s", "plug-in s", "ratio", "difference"),
    )
    with tempfile.TemporaryDirectory() as folder:
        for name, tutorial in TUTORIALS.items():
            measure(name, tutorial, options, Path(folder))
