"""Kills solves with SIGKILL at random moments, and checks what they leave and that the same command then solves."""

import argparse
import json
import os
import random
import signal
import struct
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

CHECKPOINT, X, REPORT = "solve.checkpoint", "x.mtx", "report.json"
HEADER_WORDS = 15
CANDIDATE_WORDS = 131


def require(holds: bool, claim: str) -> None:
    if not holds:
        sys.exit(f"failed: {claim}")


def start(line: list[str], folder: Path) -> subprocess.Popen[bytes]:
    return subprocess.Popen(line, cwd=folder, stdin=subprocess.DEVNULL, start_new_session=True)


def kill_session(leader: subprocess.Popen[bytes]) -> None:
    """A launcher gives each rank a process group of its own, but they stay in its session."""
    while True:
        alive = []
        for entry in Path("/proc").glob("[0-9]*/stat"):
            try:
                state, _, _, session = entry.read_text().rpartition(")")[2].split()[:4]
                if int(session) == leader.pid and state != "Z":
                    alive.append(entry)
                    os.kill(int(entry.parent.name), signal.SIGKILL)
            except (FileNotFoundError, ProcessLookupError):
                continue
        if not alive:
            break
    leader.wait()


def is_whole_checkpoint(data: bytes) -> bool:
    """By its size; the rerun tests the checksum."""
    _, _, _, unknowns, columns, _, _, _, _, directions, steps, _, _, history, _ = struct.unpack_from("<15q", data)
    body = CANDIDATE_WORDS * steps + columns + history + (columns + directions) * unknowns
    return bool(len(data) == 8 * (HEADER_WORDS + body + 1))


def is_whole_x(text: str) -> bool:
    size, *values = (line for line in text.splitlines() if not line.startswith("%"))
    rows, columns = map(int, size.split())
    return text.endswith("\n") and len(values) == rows * columns


def inspect(folder: Path, seen: Counter[str]) -> None:
    checkpoint, x = folder / CHECKPOINT, folder / X
    require(not checkpoint.exists() or is_whole_checkpoint(checkpoint.read_bytes()), "the checkpoint is whole")
    require(not x.exists() or is_whole_x(x.read_text()), "x is whole")
    seen.update({"a checkpoint": checkpoint.exists(), "x": x.exists(), "a draft": any(folder.glob(".lamina-*"))})


def finish(line: list[str], folder: Path) -> int:
    outputs = {X, REPORT, f"{X}.previous"} if (folder / X).exists() else {X, REPORT}  # b is random
    require(start(line, folder).wait() == 0, "the run exits with 0")
    report = json.loads((folder / REPORT).read_text())
    require(report["status"] == "solved" and is_whole_x((folder / X).read_text()), "the run solves")
    require({path.name for path in folder.iterdir()} == outputs, "only x, the report and any earlier x are left")
    for name in outputs:
        (folder / name).unlink()
    return int(report["iterations"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", default="build/bin/lamina")
    parser.add_argument("--mpiexec", default="mpirun")
    parser.add_argument("--matrix", default="gen:diffusion7:40")
    parser.add_argument("--runs", type=int, default=50)
    parser.add_argument("--ranks", type=int, nargs="+", default=[1, 2], help="each run draws one of these")
    options = parser.parse_args()
    solve = [os.path.abspath(options.program), "solve", options.matrix, "--method", "cg", "--pc", "jacobi", "-q"]
    solve += ["--checkpoint", CHECKPOINT, "--checkpoint-every", "0.005", "-o", X, "--report", REPORT]
    lines = [[options.mpiexec, "-n", str(ranks), *solve] if ranks > 1 else solve for ranks in options.ranks]
    draw = random.Random(1)
    seen: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as name, tempfile.TemporaryDirectory() as litter:
        os.environ.update(TMPDIR=litter, OMPI_MCA_btl_vader_backing_directory=litter)  # a killed MPI's own files
        folder, seconds, unbroken = Path(name), [], []
        resumed: list[int] = []
        for line in lines:
            began = time.monotonic()
            unbroken.append(finish(line, folder))
            seconds.append(time.monotonic() - began)
        while len(resumed) < options.runs:
            which = draw.randrange(len(lines))
            victim = start(lines[which], folder)
            time.sleep(draw.uniform(0, seconds[which]))
            kill_session(victim)
            if victim.returncode != -signal.SIGKILL:  # it had ended
                finish(lines[which], folder)
                seconds[which] *= 0.9
                continue
            inspect(folder, seen)
            resumed.append(finish(draw.choice(lines), folder))
    require(max(resumed) <= 1.1 * max(unbroken), "a kill costs at most 10% more iterations")
    print(f"{options.runs} kills: " + ", ".join(f"{count} left {what}" for what, count in seen.items()))
    print(f"every rerun solved, at iteration {min(resumed)} to {max(resumed)}; unbroken: {max(unbroken)}")


if __name__ == "__main__":
    main()
