"""Measures the time from A to x on the application systems, and checks every x."""

import argparse
import json
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import figures
from launch import CORES, PETSC_VARIABLES, BenchmarkError, Row, launch, processor, program

STEPS, CUDSS = (Path(__file__).with_name(name) for name in ("systems.py", "cudss_solve.py"))
PHASES = ("partition", "setup", "solve")
COMPLEX = ("microwave", "acoustics")
CPU_BACKENDS = ("avx512", "avx2", "cpu")
PEER_RESIDUAL = 1e-4  # past this a peer has failed; rounding keeps some systems above the 1e-8 that it aims at


def step(options: argparse.Namespace, *words: object, cores: int = len(CORES), **variables: str) -> list[Row]:
    return list(launch([options.python, "-B", STEPS, *words], cores, 1, **variables))


def system_file(folder: Path, case: str) -> Path:
    return folder / f"{case.removesuffix(figures.HINTED)}.petsc"


def make_systems(options: argparse.Namespace, size: str, cases: list[str]) -> Path:
    folder: Path = (options.systems or options.build / "systems") / size
    folder.mkdir(parents=True, exist_ok=True)
    missing = sorted({file.stem for case in cases if not (file := system_file(folder, case)).exists()})
    if missing:
        step(options, "make", folder, size, *missing)
    return folder


def seconds_of(run: Row) -> float:
    """From A to x, by a report."""
    return sum(run["seconds"][phase] for phase in PHASES)


def median_run(runs: list[Row]) -> Row:
    run = sorted(runs, key=lambda one: one["seconds"])[len(runs) // 2]
    return {**run, "seconds": float(f"{run['seconds']:.3g}")}


def time_lamina(options: argparse.Namespace, size: str, system: Path, case: str, scratch: Path) -> Row:
    """Leaves each run's x in `scratch`, which it makes."""
    scratch.mkdir()
    report, gradient, vertices = scratch / "report.json", scratch / "gradient.petsc", scratch / "vertices.petsc"
    flags: list[object] = [f"--{setting.replace('_', '-')}" for setting in options.settings]
    flags += ["--enabled", "false"] if size == "small" else []
    if case.endswith(figures.HINTED):
        step(options, "hints", system, gradient, vertices)
        flags += ["--gradient", gradient, "--coordinates", vertices]
    runs = []
    for run in range(options.runs):
        words = ["solve", system, "-o", scratch / f"x{run}.petsc", "--report", report, "--quiet", *flags]
        list(launch([program(options.build, "lamina"), *words], 1 if size == "small" else len(CORES)))
        said = json.loads(report.read_text())
        if size == "large" and said["backend"] in CPU_BACKENDS:
            raise BenchmarkError("it ran on the CPU; see lamina devices")
        runs.append(
            {
                "rows": said["matrix"]["rows"],
                "nonzeros": said["matrix"]["entries"],
                "iterations": said["iterations"],
                "seconds": seconds_of(said),
                "machine": f"one core of {processor()}" if size == "small" else said["devices"][0]["name"],
            }
        )
    return median_run(runs)


def checked(peer_runs: list[Row]) -> Row:
    if not all(run.pop("residual") <= PEER_RESIDUAL for run in peer_runs):
        raise BenchmarkError("the peer's x is wrong")
    return {**median_run(peer_runs), "same_run": True}


def time_peer(options: argparse.Namespace, system: Path) -> Row:
    variables = {**PETSC_VARIABLES, **({"PETSC_DIR": options.complex_petsc} if system.stem in COMPLEX else {})}
    return checked([step(options, "peer", system, cores=1, **variables)[0] for _ in range(options.runs)])


def time_cudss(options: argparse.Namespace, system: Path, recorded: Row) -> Row:
    """Once, in the form that the recorded peer's name ends with."""
    words = [options.python, "-B", CUDSS, options.cudss, recorded["name"].split()[-1].lower(), system]
    (run,) = launch(words, len(CORES))
    print(json.dumps(run), file=sys.stderr, flush=True)
    return checked([{**recorded, "seconds": run["total"], "residual": run["residual"]}])


def measure(options: argparse.Namespace, size: str, recorded: dict[str, Row]) -> tuple[dict[str, Row], list[str]]:
    """The rows of the cases that were solved and checked, and the faults of the others. Nothing runs beside a solve."""
    cases = options.matrices or list(recorded)
    if unknown := [case for case in cases if case not in recorded]:
        raise BenchmarkError(f"there is no system {unknown[0]}; the names are {', '.join(recorded)}")
    folder, rows, faults = make_systems(options, size, cases), {}, []
    with tempfile.TemporaryDirectory() as scratch:
        for case in cases:
            system, peer = system_file(folder, case), {**recorded[case]["peer"], "same_run": False}
            try:
                own = time_lamina(options, size, system, case, Path(scratch, case))
                if size == "small" and not options.no_peers:
                    peer = time_peer(options, system)
                elif options.cudss and peer["name"].startswith("cuDSS"):
                    peer = time_cudss(options, system, peer)
                rows[case] = {**recorded[case], "lamina": own, "peer": peer}
                print(f"{case}: {own['seconds']} s", file=sys.stderr, flush=True)
            except BenchmarkError as error:
                faults.append(f"{case}: {error}")

        def is_right(case: str) -> bool:
            return bool(step(options, "check", system_file(folder, case), *Path(scratch, case).glob("x*"))[0]["right"])

        with ThreadPoolExecutor(options.jobs) as pool:
            wrong = [case for case, right in zip(rows, pool.map(is_right, rows)) if not right]
    faults += [f"{case}: x fails SciPy's check" for case in wrong]
    return {case: row for case, row in rows.items() if case not in wrong}, faults


def print_table(options: argparse.Namespace, size: str) -> None:
    if options.record and options.settings:
        raise BenchmarkError("the recorded figures are for no options; drop --record or the settings")
    data = figures.load()
    rows, faults = measure(options, size, data[size])
    print(f"\n{figures.table(rows, with_targets=True)}", flush=True)
    if options.record:  # a case that failed loses its earlier figure
        for case in options.matrices or list(data[size]):
            data[size][case] = rows.get(case, {**data[size][case], "lamina": None})
        figures.save(data)
        applications_chart(options)
    if faults:
        raise BenchmarkError("; ".join(faults))


def applications_gpu(options: argparse.Namespace) -> None:
    print_table(options, "large")


def applications_cpu(options: argparse.Namespace) -> None:
    print_table(options, "small")


def applications_chart(_: argparse.Namespace) -> None:
    for path, text in figures.pages(figures.load()).items():
        path.write_text(text)
