"""The tables for `lamina info --ranks`: its model of a CG iteration, alone and against `lamina bench`."""

import argparse
import json
import tempfile
from pathlib import Path

import figures
from launch import CORES, Row, application_files, cpu_backend, launch, print_header, print_row, processor, program
from memory_tiers import lamina, mebibytes

MEASURED = ("gen:diffusion7:256",)
ON_GPU = (*MEASURED, "gen:elasticity:60")
CPU_RANKS = (1, 2, 4, 8, 16)
MODELLED = ("gen:diffusion7:400",)
GPU_RANKS = (1, 4, 16, 64, 256, 1024, 4096)
JACOBI = ("bench", "--pc", "jacobi", "--partition", "rows", "--reorder", "never")  # what is sized
PHASES = ("partition", "setup", "solve")
TERMS = ("memory", "halo", "reductions")


def model(options: argparse.Namespace, matrix: str, ranks: int, *machine: object) -> Row:
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder) / "report.json"
        words = ["info", matrix, "--ranks", ranks, *machine, "--report", report, "--quiet"]
        list(launch([program(options.build, "lamina"), *words], len(CORES)))
        row: Row = json.loads(report.read_text())
        return {**row["sizing"], "whole": row.get("solve_model")}


def compared(sized: Row, run: Row) -> list[str]:
    modelled, measured = sized["seconds"]["iteration"], run["cg_seconds"]
    return [f"{modelled * 1e3:.3g}", f"{measured * 1e3:.3g}", f"{modelled / measured - 1:+.0%}"]


def compared_solves(whole: Row, run: Row) -> list[str]:
    modelled, measured = (sum(times[phase] for phase in PHASES) for times in (whole, run))
    return [f"{modelled:.3g}", f"{measured:.3g}", f"{modelled / measured - 1:+.0%}"]


def sizing(options: argparse.Namespace) -> None:
    print_header(
        f"A CG iteration on ranks of one core each, on {processor()}, with the memory rate of the same run",
        *("matrix", "ranks", "GB/s a rank", "model ms", "measured ms", "error"),
    )
    for matrix in options.matrices or MEASURED:
        for ranks in (count for count in CPU_RANKS if count <= len(CORES)):
            run = lamina(options, *JACOBI, matrix, "--backend", cpu_backend(), cores=ranks, ranks=ranks)
            rate = run["memory_bytes_per_second"] / run["ranks"] / 1e9
            sized = model(options, matrix, ranks, "--cpu", "--memory-rate", rate)
            print_row(matrix, ranks, f"{rate:.1f}", *compared(sized, run))


def sizing_solve(options: argparse.Namespace) -> None:
    print_header(
        f"From A to x with no options, on ranks of one core each, on {processor()}",
        *("matrix", "ranks", "GB/s a rank", "model s", "measured s", "error"),
    )
    for matrix in options.matrices or MEASURED:
        for ranks in (count for count in CPU_RANKS if count <= len(CORES)):
            on_cores = ("--backend", cpu_backend())
            rate = lamina(options, *JACOBI, "gen:diffusion7:128", *on_cores, cores=ranks, ranks=ranks)
            rate = rate["memory_bytes_per_second"] / ranks / 1e9
            whole = model(options, matrix, ranks, "--cpu", "--memory-rate", rate)["whole"]
            run = lamina(options, "solve", matrix, *on_cores, cores=ranks, ranks=ranks)["seconds"]
            print_row(matrix, ranks, f"{rate:.1f}", *compared_solves(whole, run))


def sizing_gpu(options: argparse.Namespace) -> None:
    print_header(
        "A CG iteration on one GPU, with the memory and bus rates of the same run",
        *("matrix", "device", "GB/s", "streamed MiB", "model: device MiB", "measured", "model ms", "measured ms"),
        "error",
    )
    for matrix in options.matrices or ON_GPU:
        run = lamina(options, *JACOBI, matrix)
        rates = ("--memory-rate", run["memory_bytes_per_second"] / 1e9, "--bus-rate")
        sized = model(options, matrix, 1, *rates, run["upload_bytes_per_second"] / 1e9)
        print_gpu_row(matrix, sized, run)
        memory = sized["worst"]["device_bytes"] - sized["worst"]["packed_bytes"] // 3
        hot = model(options, matrix, 1, "--device-memory", memory)["worst"]
        run = lamina(options, *JACOBI, matrix, "--hot-tier-bytes", hot["packed_bytes"] - hot["streamed_bytes"])
        sized = model(options, matrix, 1, *rates, run["upload_bytes_per_second"] / 1e9, "--device-memory", memory)
        print_gpu_row(matrix, sized, run)
    if options.applications:
        print_gpu_solves(options)


def print_gpu_solves(options: argparse.Namespace) -> None:
    print_header("From A to x on the default GPU", "system", "modelled", "run", "model s", "measured s", "error")
    for system in application_files(options, figures.load()["large"]):
        whole, run = model(options, system, 1)["whole"], lamina(options, "solve", system)
        solver = run["preconditioner"] or run["method"]
        print_row(Path(system).stem, whole["solver"], solver, *compared_solves(whole, run["seconds"]))


def print_gpu_row(matrix: str, sized: Row, run: Row) -> None:
    print_row(
        *(matrix, run["name"], f"{run['memory_bytes_per_second'] / 1e9:.0f}"),
        *mebibytes(run["streamed_bytes"], sized["worst"]["device_bytes"], run["device_bytes"]),
        *compared(sized, run),
    )


def sizing_model(options: argparse.Namespace) -> None:
    for matrix in options.matrices or MODELLED:
        print_header(
            f"A model, not a measurement: CG on {matrix} with the default GPU and network, and the worst rank's share",
            *(
                "GPUs",
                "host MiB",
                "device MiB",
                "halo MiB",
                "neighbours",
                "iteration us",
                *TERMS,
                "speed-up",
                "A to x s",
            ),
        )
        sizings = (model(options, matrix, ranks) for ranks in GPU_RANKS)
        first = 0.0
        for sized in (one for one in sizings if one["unfit_ranks"] == 0):
            worst, seconds = sized["worst"], sized["seconds"]
            first = first or seconds["iteration"]
            print_row(
                *(sized["ranks"], *mebibytes(worst["host_bytes"], worst["device_bytes"])),
                *(f"{worst['halo_bytes'] / 2**20:.2f}", worst["neighbours"]),
                *(f"{seconds[term] * 1e6:.0f}" for term in ("iteration", *TERMS)),
                f"{first / seconds['iteration']:.1f}x",
                f"{sum(sized['whole'][phase] for phase in PHASES):.2f}" if sized["whole"] else "",
            )
