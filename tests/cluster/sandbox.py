"""Private namespaces for a test script. Nothing in them reaches the network, and nothing outlives the script."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

JOBS = Path(__file__).resolve().parents[2] / "jobs"
UNSHARE = ["unshare", "--net", "--uts", "--ipc", "--mount-proc", "--pid", "--fork", "--kill-child"]
# MPI names its shared memory by process numbers, which repeat from one namespace to the next.
PRIVATE_MEMORY = "mount -t tmpfs private /dev/shm"


def skip(reason):
    """Ends the script with the status that CTest shows as skipped."""
    print(f"skipped: {reason}")
    sys.exit(77)


def run(*words):
    return subprocess.run(list(map(str, words)), stdout=subprocess.PIPE, text=True, timeout=60, check=True).stdout


def wait_until(condition, what, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"{what} did not come in {seconds} s")
        time.sleep(0.05)
    return result


def enter(*programs):
    """Starts the script again in its namespaces, or skips it where they or one of the programs are unavailable."""
    if "IN_SANDBOX" in os.environ:
        return
    os.environ["PATH"] += ":/usr/sbin:/sbin"
    missing = [program for program in ("unshare", "mount", "ip", *programs) if not shutil.which(program)]
    if missing:
        skip(f"there is no {', '.join(missing)}; jobs/common.sh lists the packages")
    unshare = UNSHARE + (["--map-root-user"] if os.geteuid() != 0 else [])
    prepare = f"{PRIVATE_MEMORY} && ip link set lo up"
    trial = subprocess.run([*unshare, "sh", "-c", prepare], capture_output=True, text=True, check=False)
    if trial.returncode != 0:
        skip(f"private namespaces are not allowed here: {trial.stderr.strip()}")
    # The shell stays as process 1, to reap what daemons leave behind.
    line = [*unshare, "sh", "-c", f'{prepare} && "$@"; exit $?', "sh", sys.executable, "-B", *sys.argv]
    # Started from a job of a real cluster, the script must not find that cluster.
    own = {name: value for name, value in os.environ.items() if not name.startswith(("SLURM", "SBATCH_", "SRUN_"))}
    with tempfile.TemporaryDirectory() as scratch:
        done = subprocess.run(line, env=own | {"IN_SANDBOX": "1", "TMPDIR": scratch}, check=False)
    sys.exit(done.returncode)
