"""jobs/mpirun.sh on two hosts: network namespaces with their own names and shared memory, joined by a veth pair."""

import os
import shutil
import socket
import subprocess
import tempfile
import unittest
from pathlib import Path

import sandbox
from program import CHECKPOINT, INPUTS, PROGRAM, ROUNDING, ProgramTest

ADDRESSES = {"node01": "192.0.2.1", "node02": "192.0.2.2"}  # the hosts of jobs/hosts.example
HOST_OF_RANK = ["node01", "node01", "node02", "node02"]
CABLE = "cable"
MOCK = {"LAMINA_MODULE_PATH": str(Path(PROGRAM).parents[1] / "tests" / "mock-modules")}
# In the place of ssh, and with as bare an environment: drops the options and the host's name.
REMOTE_SHELL = """\
#!/bin/sh
while [ "${{1#-}}" != "$1" ]; do shift; done
shift
exec {enter} env -i PATH="$PATH" TMPDIR="$TMPDIR" HWLOC_COMPONENTS="$HWLOC_COMPONENTS" sh -c "$*"
"""


def connect_second_host():
    """This process is on node01. node02 lasts as long as the sandbox."""
    folder = Path(tempfile.mkdtemp())
    (folder / "hosts").write_text("127.0.0.1 localhost\n" + "".join(f"{a} {name}\n" for name, a in ADDRESSES.items()))
    sandbox.run("mount", "--bind", folder / "hosts", "/etc/hosts")
    socket.sethostname("node01")
    prepare = f"{sandbox.PRIVATE_MEMORY} && hostname node02 && ip link set lo up && echo ready && exec sleep infinity"
    spaces = ["--net", "--uts", "--ipc", "--mount"]
    second = subprocess.Popen(["unshare", *spaces, "sh", "-c", prepare], stdout=subprocess.PIPE)
    second.stdout.readline()
    enter = ["nsenter", f"--target={second.pid}", *spaces]
    sandbox.run("ip", "link", "add", CABLE, "type", "veth", "peer", "name", CABLE, "netns", second.pid)
    for on_host, address in zip(([], enter), ADDRESSES.values()):
        sandbox.run(*on_host, "ip", "address", "add", f"{address}/24", "dev", CABLE)
        sandbox.run(*on_host, "ip", "link", "set", CABLE, "up")
        sandbox.run(*on_host, "mount", "-t", "sysfs", "own", "/sys")  # where UCX looks for interfaces
    show = ("ip", "link", "show", CABLE)
    sandbox.wait_until(lambda: all("state UP" in sandbox.run(*on_host, *show) for on_host in ([], enter)), "the link")

    shell = folder / "remote-shell"
    shell.write_text(REMOTE_SHELL.format(enter=" ".join(enter)))
    shell.chmod(0o755)
    for variable in ("OMPI_MCA_plm_rsh_agent", "PRTE_MCA_plm_ssh_agent", "HYDRA_LAUNCHER_EXEC"):
        os.environ[variable] = str(shell)
    os.environ |= {"HYDRA_LAUNCHER": "ssh", "UCX_TLS": "self,tcp", "LAMINA": PROGRAM}


def bytes_from_second_host():
    (line,) = (line for line in Path("/proc/net/dev").read_text().splitlines() if f"{CABLE}:" in line)
    return int(line.split(":")[1].split()[0])


class TwoHosts(ProgramTest):
    def setUp(self):
        super().setUp()
        shutil.copytree(INPUTS, self.folder / "my inputs")

    def lamina(self, _, *words, **more):
        return self.execute([sandbox.JOBS / "mpirun.sh", sandbox.JOBS / "hosts.example", *words], **more)

    def solve_example(self, name, *flags, **more):
        system = [f"my inputs/{name}.mtx", "-b", f"my inputs/{name}_b.mtx"]
        _, x, report = self.solve(*system, *flags, **more)
        self.assertLessEqual(self.residual(system, x), 1e-8 * ROUNDING)
        self.assertEqual([device["host"] for device in report["devices"]], HOST_OF_RANK)
        return report

    def test_each_preconditioner_solves_across_the_cable(self):
        for name, preconditioner in (("heat", "jacobi"), ("heat", "amg"), ("vortex", "ilu")):
            with self.subTest(preconditioner=preconditioner):
                before = bytes_from_second_host()
                report = self.solve_example(name, "--pc", preconditioner, "--enable-profiling", "true")
                (halo,) = (row for row in report["profile"] if row["label"] == "halo")
                self.assertGreater(bytes_from_second_host() - before, halo["bytes"] / len(HOST_OF_RANK) / 4)

    def test_rank_0_writes_for_the_other_host(self):
        """The scratch folder is on no parallel file system, so the second host's half of a file crosses the cable."""

        def traffic(*flags):
            before = bytes_from_second_host()
            one_iteration = ["--method", "cg", "--pc", "none", "--max-iterations", "1"]
            self.lamina("solve", "gen:poisson7:50", *one_iteration, *flags, status=1)
            return bytes_from_second_host() - before

        without = traffic()
        for flag, name in (("-o", "x.mtx"), ("-o", "x.petsc"), ("--checkpoint", CHECKPOINT)):
            with self.subTest(name):
                self.assertGreater(traffic(flag, name) - without, 0.4 * (self.folder / name).stat().st_size)
        x = self.vector("x.mtx").astype(">f8").tobytes()
        self.assertEqual((self.folder / "x.petsc").read_bytes()[8:], x)
        traffic("--checkpoint", CHECKPOINT, "-o", "resumed.mtx")
        self.assertEqual((self.folder / "resumed.mtx").read_bytes(), (self.folder / "x.mtx").read_bytes())

    def test_settings_reach_the_second_host_and_each_host_deals_out_its_own_gpus(self):
        (self.folder / "two gpus").write_text('#!/bin/sh\nMOCK_GPU_DEVICE_COUNT=2 exec "' + PROGRAM + '" "$@"\n')
        (self.folder / "two gpus").chmod(0o755)
        # The mock's stand-in for NCCL needs shared memory, so `auto` must not try it between hosts.
        settings = {"LAMINA_BACKEND": "cuda", "LAMINA_HALO": "ipc", "LAMINA": "./two gpus"}
        report = self.solve_example("heat", env=MOCK | settings)
        self.assertEqual([device["halo"] for device in report["devices"]], ["ipc"] * 4)
        self.assertEqual([device["name"] for device in report["devices"]], ["mock cuda 0", "mock cuda 1"] * 2)


if __name__ == "__main__":
    sandbox.enter("nsenter", "hostname")
    try:
        connect_second_host()
    except subprocess.CalledProcessError as error:
        sandbox.skip(f"a second host cannot be set up: {error}")
    unittest.main()
