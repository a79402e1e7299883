#!/usr/bin/env python3
"""Measure Lamina against its peers and print Markdown tables.

  applications        time to solution on 19 application systems against the best peers; both of the next two
  applications-gpu    the large systems on a GPU, against the recorded times of hypre, AMGX and cuDSS
  applications-cpu    the small ones on one core, against PETSc in the same run (needs petsc4py, real and complex)
  applications-ranks  three large ones with a CPU rank on each core, against PETSc and against one rank's threads
  applications-ways   the large ones by opencl, vulkan, a hot-tier of a quarter, mixed and 16-rhs; name any of these
  trees-gpu           the large ones with no options, against trees named by hand
  trees-cpu           the same for the small ones, on one core
  applications-chart  no run: redraw the manual's chart and tables from applications/figures.json

  gpu        SpMV and unpreconditioned CG against cuSPARSE and cuBLAS
  cpu        SpMV and Jacobi CG against PETSc, on two ranks
  read       reading a file against SciPy, and peak host memory
  whole-run  from the command to the written x, against SciPy and CuPy; and a small system
  formats    PETSc binary against text, ten times the file, and hostile headers
  stream     streamed layers against the bus, and the same x wherever the layers are
  capacity   a crowded card, and more than 2^31 nonzeros on one rank (needs 60 GB of host memory)
  crossover  CPU against GPU by the number of rows
  backends   every other usable GPU back end against CUDA, resident and streamed; backend=NAME keeps only that one
  defaults   whole solves of a nonsymmetric and an indefinite problem
  columns    16 right-hand sides against one, resident and streamed
  tensor     the block kernels with and without tensor cores
  partition  a shuffled mesh with and without graph partitioning and reordering
  tutorials  PETSc's tutorials through the plug-in, against the solvers that they recommend
  cpu-ranks  CG on a rank for each core against the memory's rate, and how much of the halo is hidden
  halo       staged halos against IPC, with 2 and 4 ranks on the GPUs

  multigrid          multigrid against Jacobi on a GPU, and the defaults against the better of the two
  multigrid-cpu      multigrid against PETSc's GAMG and hypre's BoomerAMG, on two ranks
  multigrid-scaling  multigrid's iterations by size, and by ranks on the middle matrix
  rank-memory        the peak memory of the largest rank, on 1 to 16 ranks

  steps      200 time steps with new values on one core, against PETSc
  steps-gpu  a step with device arrays (needs CuPy and the Python package)
  python     the Python package against the C API

  sizing        the modelled CG iteration against the measured one, on 1 to 16 CPU ranks
  sizing-solve  the same for a whole solve with no options
  sizing-gpu    the same on one GPU, resident and streamed
  sizing-model  the model alone, for 1 to 4,096 GPUs

With no table named, gpu, cpu and read are printed if their programs were built. A wrong result or a failed run
gives exit status 1; a missed target is only marked. MPIEXEC names the launcher.
"""

import argparse
import sys
from pathlib import Path

from backends import backends
from bindings import python
from formats import formats
from halos import cpu_ranks, halo
from hand_trees import trees_cpu, trees_gpu
from kernels import cpu, gpu
from launch import BenchmarkError
from many_ranks import applications_ranks
from memory_tiers import capacity, crossover, stream
from multigrid import multigrid, multigrid_cpu, multigrid_scaling
from partitioning import partition
from rank_memory import rank_memory
from reading import read
from sizing import sizing, sizing_gpu, sizing_model, sizing_solve
from solving import columns, defaults, tensor
from time_steps import steps, steps_gpu
from time_to_solution import applications_chart, applications_cpu, applications_gpu
from tutorials import tutorials
from ways import applications_ways
from whole_run import whole_run

TABLES = {
    table.__name__.replace("_", "-"): table
    for table in (
        *(applications_gpu, applications_cpu, applications_ranks, applications_ways, applications_chart),
        *(trees_gpu, trees_cpu),
        *(gpu, cpu, read, stream, capacity, crossover, backends, defaults, columns, tensor),
        *(cpu_ranks, halo),
        *(steps, steps_gpu, python),
        *(multigrid, multigrid_cpu, multigrid_scaling),
        formats,
        whole_run,
        partition,
        rank_memory,
        tutorials,
        *(sizing, sizing_gpu, sizing_model, sizing_solve),
    )
}
PROGRAMS = {"gpu": "bench_cusparse", "cpu": "bench_petsc", "read": "bench_read"}
GROUPS = {"applications": ["applications-gpu", "applications-cpu"]}
DEBIAN_COMPLEX_PETSC = "/usr/lib/petscdir/petsc3.18/x86_64-linux-gnu-complex"


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("words", nargs="*", metavar="TABLE|KEY=VALUE|MATRIX", help="settings are Lamina's")
    parser.add_argument("--build", type=Path, default=Path(__file__).resolve().parents[2] / "build", metavar="DIR")
    parser.add_argument("--no-peers", action="store_true", help="time Lamina alone, where a table allows it")
    parser.add_argument("--applications", type=Path, metavar="DIR", help="gpu, cpu, stream, sizing-gpu: its systems")
    parser.add_argument("--python", default=sys.executable, help="a Python with SciPy; 1.12 for read and whole-run")
    parser.add_argument("--grid", type=int, default=128, help="read, formats: the grid's side; 128 gives 500 MB")
    group = parser.add_argument_group("applications, where a MATRIX is a system's name")
    group.add_argument("--systems", type=Path, metavar="DIR", help="keeps them, in large/ and small/ [BUILD/systems]")
    group.add_argument("--runs", type=positive, default=5, help="the median of so many counts [5]")
    group.add_argument("--jobs", type=positive, default=1, help="check so many at once [1]")
    group.add_argument("--record", action="store_true", help="keep the figures, and redraw the manual's")
    group.add_argument("--cudss", type=Path, metavar="FILE", help="libcudss.so.1, to time that peer in this run too")
    group.add_argument("--complex-petsc", default=DEBIAN_COMPLEX_PETSC, metavar="DIR", help="its PETSC_DIR [Debian's]")
    examples = Path("/usr/share/petsc/3.18/share/petsc/examples/src")
    parser.add_argument("--tutorials", type=Path, default=examples, metavar="DIR", help="tutorials: PETSc's src folder")
    options = parser.parse_intermixed_args()
    options.words = [name for word in options.words for name in GROUPS.get(word, [word])]
    options.tables = [word for word in options.words if word in TABLES]
    options.settings = [word for word in options.words if "=" in word]
    options.matrices = [word for word in options.words if word not in TABLES and "=" not in word]
    return options


def main() -> int:
    options = parse()
    built = [name for name, binary in PROGRAMS.items() if (options.build / "bin" / binary).exists()]
    status = 0
    for name in options.tables or built or PROGRAMS:
        try:
            TABLES[name](options)
        except BenchmarkError as error:
            print(f"{name}: {error}", file=sys.stderr)
            status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
