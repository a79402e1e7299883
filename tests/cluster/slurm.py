"""A real Slurm of one node, for use inside the sandbox. Its cores and GPUs are declared, not found."""

import os
import re
import stat
import subprocess
import tempfile
from pathlib import Path

from sandbox import run, wait_until

PROGRAMS = ("munged", "mungekey", "slurmctld", "slurmd", "sbatch")
GPUS = 4
PARTITION = "compute"
CONFIGURATION = """\
ClusterName=test
SlurmctldHost=localhost
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthInfo=socket={folder}/munge.sock
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
TmpFS={folder}
KillOnBadExit=1
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=1
SlurmdParameters=config_overrides
GresTypes=gpu
NodeName=localhost CPUs=32 Gres=gpu:{gpus}
PartitionName={partition} Nodes=ALL
"""


def start():
    """The daemons end with the sandbox. Raises TimeoutError, with their log, if they do not come up."""
    folder = Path(tempfile.mkdtemp())
    for reachable in (folder, folder.parent):  # munged insists
        reachable.chmod(0o755)
    run("ip", "address", "add", "127.0.0.2/8", "dev", "lo")  # getaddrinfo wants an address besides 127.0.0.1
    os.environ |= {"SLURM_CONF": str(folder / "slurm.conf")}
    (folder / "slurm.conf").write_text(CONFIGURATION.format(folder=folder, gpus=GPUS, partition=PARTITION))
    (folder / "gres.conf").write_text(f"Name=gpu File={folder}/gpu[0-{GPUS - 1}]\n")
    for gpu in range(GPUS):
        os.mknod(folder / f"gpu{gpu}", stat.S_IFCHR, os.makedev(1, 3))
    for name in ("state", "spool"):
        (folder / name).mkdir()
    run("mungekey", "--create", f"--keyfile={folder}/munge.key")
    munge_files = [f"--{kind}-file={folder}/munge.{kind}" for kind in ("key", "pid", "seed")]

    def is_idle():
        state = subprocess.run(["sinfo", "-h", "-o", "%t"], capture_output=True, text=True, check=False)
        return state.stdout.strip() == "idle"

    with (folder / "log").open("w") as log:
        try:
            subprocess.Popen(["munged", "-F", f"--socket={folder}/munge.sock", *munge_files], stdout=log, stderr=log)
            wait_until((folder / "munge.sock").exists, "munged", 20)
            subprocess.Popen(["slurmctld", "-D", "-c"], stdout=log, stderr=log)
            subprocess.Popen(["slurmd", "-D", "-N", "localhost"], stdout=log, stderr=log)
            wait_until(is_idle, "an idle node", 40)
        except TimeoutError as error:
            raise TimeoutError(f"{error}\n{(folder / 'log').read_text()}") from None


def facts(job, key):
    """The value for each task of the job."""
    return re.findall(rf"\b{key}=(\S+)", run("scontrol", "show", "job", job))


def wait_for_end(job):
    """Returns the exit status of each task."""
    wait_until(lambda: set(facts(job, "JobState")) <= {"COMPLETED", "FAILED"}, f"the end of job {job}")
    ends = [code.split(":") for code in facts(job, "ExitCode")]
    return sorted(128 + int(signal) if signal != "0" else int(status) for status, signal in ends)
