"""Each sbatch script under a real Slurm, with the mock modules for GPUs and a space in every path."""

import os
import shlex
import shutil
import unittest
from pathlib import Path

import numpy as np
import scipy.sparse

import sandbox
import slurm
from program import INPUTS, PROGRAM, ROUNDING, ProgramTest
from systems import draw, path_laplacian

BUILD = Path(PROGRAM).parents[1]
MOCK = {"LAMINA_MODULE_PATH": str(BUILD / "tests" / "mock-modules"), "MOCK_GPU_DEVICE_COUNT": str(slurm.GPUS)}
HEAT = ["my inputs/heat.mtx", "-b", "my inputs/heat_b.mtx"]
VORTEX = ["my inputs/vortex.mtx", "-b", "my inputs/vortex_b.mtx"]
OUTPUTS = ["-o", "the x.mtx", "--report", "the report.json"]


class Jobs(ProgramTest):
    def setUp(self):
        super().setUp()
        shutil.copytree(INPUTS, self.folder / "my inputs")
        shutil.copytree(sandbox.JOBS, self.folder / "my lamina" / "jobs")
        (self.folder / "my lamina" / "build").symlink_to(BUILD)

    def submit(self, script, *words, options=(), env=None, jobs="my lamina/jobs"):
        site = ["-p", slurm.PARTITION, "-A", "project"]
        line = ["sbatch", "--parsable", *site, *options, f"{jobs}/{script}.sbatch", *words]
        job = self.execute(line, env=MOCK | (env or {})).stdout.strip()
        self.addCleanup(sandbox.run, "scancel", "--quiet", job)
        return job

    def log(self):
        return "".join(path.read_text() for path in sorted(self.folder.glob("*.out")))

    def finish(self, job, statuses=(0,)):
        self.assertEqual(slurm.wait_for_end(job), list(statuses), self.log())

    def assert_solves(self, system, x="the x.mtx"):
        self.assertLessEqual(self.residual(system, self.vector(x)), 1e-8 * ROUNDING)

    def devices(self, report="the report.json"):
        return [device["name"] for device in self.report(report)["devices"]]

    def hold_a_gpu(self):
        """Returns a running job and its GPU."""
        options = ["-p", slurm.PARTITION, "--gpus=1", "-o", "%j.gpu", "--wrap", "echo $SLURM_JOB_GPUS; exec sleep 300"]
        job = self.execute(["sbatch", "--parsable", *options]).stdout.strip()
        self.addCleanup(sandbox.run, "scancel", "--quiet", job)
        output = self.folder / f"{job}.gpu"
        return job, int(sandbox.wait_until(lambda: output.exists() and output.read_text(), f"the GPU of job {job}"))

    def test_cpu_nodes_leave_gpus_alone(self):
        self.finish(self.submit("cpu", *HEAT, *OUTPUTS, "--min-problem-size", "0"))
        self.assert_solves(HEAT)
        self.assertEqual(["mock" in name for name in self.devices()], [False] * 4)

    def test_a_job_that_exports_nothing_and_lacks_its_count_of_tasks(self):
        common = self.folder / "my lamina" / "jobs" / "slurm.sh"
        needed = {name: value for name, value in os.environ.items() if name.startswith(("OMPI_", "SLURM_CONF", "PMIX"))}
        script = common.with_name("scaling.sbatch")
        site = "".join(f"export {name}={shlex.quote(value)}\n" for name, value in needed.items())
        script.write_text(script.read_text().replace("\n: ", f"\n{site}unset SLURM_NTASKS\n: ", 1))
        job = self.submit("scaling", *HEAT, options=["--export=NONE", "--ntasks-per-node=2"])
        self.finish(job)
        self.assertEqual(len(self.devices(f"lamina-scaling-{job}/2.json")), 2)

    def test_an_installed_script_finds_the_installed_program_after_a_move(self):
        self.execute([os.environ.get("CMAKE", "cmake"), "--install", BUILD, "--prefix", self.folder / "first"])
        (self.folder / "first").rename(self.folder / "my prefix")
        self.finish(self.submit("cpu", *HEAT, *OUTPUTS, jobs="my prefix/share/lamina/jobs"))
        self.assert_solves(HEAT)

    def test_each_rank_takes_its_own_gpu_among_those_of_the_job(self):
        # Of two other jobs the second stays, so that the free GPUs are not simply the first few.
        (first, _), (_, taken) = self.hold_a_gpu(), self.hold_a_gpu()
        sandbox.run("scancel", first)
        free = [gpu for gpu in range(slurm.GPUS) if gpu != taken]
        self.assertNotEqual(free, [0, 1, 2])
        for script, backend in (("nvidia", "cuda"), ("amd", "rocm")):
            with self.subTest(script=script):
                self.finish(self.submit(script, *HEAT, *OUTPUTS, options=["--ntasks-per-node=3"]))
                self.assert_solves(HEAT)
                self.assertEqual(self.devices(), [f"mock {backend} {gpu}" for gpu in free])

    def test_a_failure_is_the_status_of_the_job(self):
        without_gpu = self.submit("nvidia", *HEAT, env={"MOCK_GPU_DEVICE_COUNT": "0"})
        without_matrix = self.submit("cpu", "absent.mtx")
        without_program = self.submit("cpu", *HEAT, env={"LAMINA": "/no such/lamina"})
        self.finish(without_gpu, [3])
        self.finish(without_matrix, [2])
        self.finish(without_program, [2])
        for message in ("no mock device is visible", "absent.mtx", "set LAMINA"):
            self.assertEqual(self.log().count(message), 1, self.log())

    def test_an_array_solves_each_matrix_once_and_goes_on_after_a_bad_one(self):
        scipy.sparse.save_npz(self.folder / "v1.2.npz", self.matrix(HEAT[0]).tocsr())
        np.save(self.folder / "v1.2_b.npy", self.vector(HEAT[2]))
        matrices = ["absent.mtx", HEAT[0], HEAT[2], "gen:poisson7:8", VORTEX[2], "v1.2.npz", VORTEX[0], "v1.2_b.npy"]
        job = self.submit("array", *matrices, "--backend", "cuda", options=["--gpus-per-task=1"])
        self.finish(job, [0, 0, 0, 2])
        results = f"lamina-array-{job}"
        self.assert_solves(HEAT, f"{results}/2-heat_x.mtx")
        self.assert_solves(HEAT, f"{results}/4-v1.2.npz_x.mtx")
        self.assert_solves(VORTEX, f"{results}/5-vortex_x.mtx")
        reports = sorted((self.folder / results).glob("*.json"))
        self.assertEqual(
            [path.stem for path in reports], ["2-heat", "3-gen:poisson7:8", "4-v1.2.npz", "5-vortex"]
        )
        for path in reports:
            self.assertRegex("".join(self.devices(path)), r"^mock cuda \d$")

    def test_a_scaling_study_prints_the_efficiency_of_its_reports(self):
        job = self.submit("scaling", *HEAT, "--backend", "cuda", options=["--ntasks-per-node=3", "--gpus-per-task=1"])
        self.finish(job)
        rows = [line.strip("|").split("|") for line in self.log().splitlines() if line.endswith("% |")]
        self.assertEqual([int(row[0]) for row in rows], [1, 2, 3], self.log())
        costs = []
        for ranks, row in enumerate(rows, 1):
            name = f"lamina-scaling-{job}/{ranks}.json"
            self.assertEqual(len(set(self.devices(name))), ranks)
            self.assertEqual({device["threads"] for device in self.report(name)["devices"]}, {1})
            seconds = self.report(name)["seconds"]
            costs.append(ranks * (seconds["partition"] + seconds["setup"] + seconds["solve"]))
            self.assertAlmostEqual(float(row[-1].strip(" %")), 100 * costs[0] / costs[-1], delta=0.51)

    def test_a_long_solve_that_makes_no_iteration_is_not_requeued(self):
        self.lamina("solve", *HEAT, "--checkpoint", "my checkpoint", "--max-iterations", 5, status=1)
        for more in ([], ["--checkpoint", "my checkpoint"]):
            job = self.submit("long", *HEAT, "--time-limit", "1e-6", *more)
            self.finish(job, [75])
            self.assertEqual(slurm.facts(job, "Restarts"), ["0"])
        self.assertEqual(self.log().count("made no iteration"), 2, self.log())

    def test_a_long_solve_is_signalled_requeues_itself_and_loses_few_iterations(self):
        rows = 24_000  # CG needs as many iterations, which leaves seconds in which to signal it
        a = path_laplacian(rows)
        system = [self.save("long A.mtx", a), "-b", self.save("long b.mtx", a @ np.cumsum(draw(rows)))]
        words = [*system, "--backend", "cpu", "--method", "cg", "--pc", "jacobi", "--max-iterations", str(4 * rows)]
        self.finish(self.submit("long", *words, "--report", "unbroken.json"))
        unbroken = self.report("unbroken.json")

        job = self.submit("long", *words, *OUTPUTS, "--checkpoint-every", "0.1")
        sandbox.wait_until((self.folder / f"lamina-long-{job}.checkpoint").exists, "the first checkpoint")
        sandbox.run("scancel", "--signal=USR1", job)
        sandbox.wait_until(lambda: slurm.facts(job, "JobState")[0] not in ("RUNNING", "COMPLETING"), "the requeue")
        self.assertEqual(slurm.facts(job, "JobState"), ["PENDING"], self.log())
        stopped = self.report("the report.json")
        self.assertEqual(stopped["status"], "checkpointed")

        # It would wait two minutes. In the second of the requeue, the node refuses its credential as revoked.
        sandbox.run("scontrol", "update", f"JobId={job}", "StartTime=now+2")
        self.finish(job)
        self.assertEqual(slurm.facts(job, "Restarts"), ["1"])
        self.assert_solves(system)
        resumed = self.report("the report.json")
        at_stop, at_end, at_best = (report["iterations"] for report in (stopped, resumed, unbroken))
        print(f"stopped after {at_stop} iterations and solved after {at_end}; unbroken, after {at_best}")
        self.assertTrue(resumed["resumed"])
        self.assertTrue(0 < at_stop < at_end)
        self.assertAlmostEqual(at_end / at_best, 1, delta=0.1)


if __name__ == "__main__":
    if os.geteuid() != 0:
        sandbox.skip("Slurm's daemons need root")
    sandbox.enter(*slurm.PROGRAMS)
    try:
        slurm.start()
    except (PermissionError, TimeoutError) as error:
        sandbox.skip(f"Slurm cannot start: {error}")
    unittest.main()
