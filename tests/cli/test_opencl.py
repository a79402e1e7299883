"""The OpenCL back end as the user meets it, on PoCL."""

import signal
import unittest
from pathlib import Path

from program import HEAT, MPIEXEC, PROGRAM, ProgramTest, command, skip_without_module

OPENCL = ["--backend", "opencl"]
POCL = Path("/etc/OpenCL/vendors/pocl.icd")
# PoCL's own cache is the conformance tests', so little is compiled anew.
ON_POCL = {
    "OCL_ICD_VENDORS": str(POCL),
    "POCL_CACHE_DIR": str(Path(PROGRAM).parents[1] / "tests" / "opencl" / "cache" / "pocl"),
    "POCL_WORK_GROUP_SPECIALIZATION": "0",
    "POCL_WORK_GROUP_METHOD": "loops",
    "POCL_EXTRA_BUILD_FLAGS": "-Dalways_inline=noinline -D_Pragma(text)=",
}


class OpenCl(ProgramTest):
    def setUp(self):
        super().setUp()
        self.env = ON_POCL | {"XDG_CACHE_HOME": str(self.folder / "cache")}

    def cached(self):
        return {path: path.stat().st_mtime_ns for path in (self.folder / "cache" / "lamina").iterdir()}

    def test_a_rank_solves_beside_a_cpu_rank(self):
        solve = command(["solve", *HEAT, "-o", "x.mtx", "--report", "report.json"])
        self.execute([MPIEXEC, "-n", "1", *solve, *OPENCL, ":", "-n", "1", *solve, "--backend", "cpu"], env=self.env)
        self.assertEqual([device["backend"] for device in self.report()["devices"]], ["opencl", "cpu"])
        self.assertLess(self.residual(HEAT, self.vector("x.mtx")), 1e-8)

    def test_pocl_takes_no_signal_from_a_checkpoint(self):
        self.check_signal(signal.SIGUSR1, *OPENCL, env=self.env)
        self.check_signal(signal.SIGTERM, *OPENCL, env=self.env | {"HWLOC_COMPONENTS": "-gl,-pci"})

    def test_ranks_fill_one_cache_with_the_kernels_they_launch_and_mend_it(self):
        _, cold_x, _ = self.solve(*HEAT, *OPENCL, ranks=2, env=self.env)
        files = self.cached()
        _, warm_x, report = self.solve(*HEAT, *OPENCL, "--enable-profiling", "true", ranks=2, env=self.env)
        self.assertEqual(self.cached(), files)
        copies = {"upload", "download", "halo", "halo_wait", "allreduce"}
        kernels = [row for row in report["profile"] if row["label"] not in copies]
        self.assertEqual(len(files), len(kernels))
        self.assertTrue(all(0 < row["most_seconds"] < report["seconds"]["total"] for row in kernels), kernels)

        cut, altered, *sound = files
        cut.write_bytes(cut.read_bytes()[:100])
        altered.write_bytes(altered.read_bytes()[:-64] + b"?" * 64)
        _, mended_x, _ = self.solve(*HEAT, *OPENCL, ranks=2, env=self.env)
        self.assertCountEqual([path for path, written in self.cached().items() if files[path] == written], sound)
        self.assertEqual({warm_x.tobytes(), mended_x.tobytes()}, {cold_x.tobytes()})

    def test_a_cache_that_cannot_be_written_is_done_without(self):
        (self.folder / "cache").write_text("not a folder")
        _, x, _ = self.solve(*HEAT, *OPENCL, env=self.env)
        self.assertLess(self.residual(HEAT, x), 1e-8)

    def test_ranks_spread_over_the_devices_and_auto_takes_none(self):
        env = self.env | {"POCL_DEVICES": "pthread pthread", "LAMINA_MIN_PROBLEM_SIZE": "0"}
        _, _, report = self.solve(*HEAT, *OPENCL, ranks=2, env=env)
        self.assertEqual([device["ordinal"] for device in report["devices"]], [0, 1])
        _, _, report = self.solve(*HEAT, env=env)
        self.assertNotEqual(report["backend"], "opencl")

    def test_a_matrix_larger_than_the_largest_buffer_is_held_or_pinned_whole(self):
        env, largest = self.env | {"POCL_MEMORY_LIMIT": "1"}, 2**28  # a quarter of 1 GiB
        solve = ["solve", "gen:diffusion27:112", "--rtol", "0.01", *OPENCL, "--report", "report.json"]
        residuals = set()
        for strategy, held in (("adaptive", "resident_bytes"), ("streaming", "pinned_bytes")):
            self.lamina(*solve, "--memory-strategy", strategy, env=env)
            self.assertGreater(self.report()["devices"][0][held], largest)
            residuals.add(self.report()["residual"])
        self.assertEqual(len(residuals), 1)

    def test_a_host_without_drivers_is_told_what_to_install(self):
        env = {"OCL_ICD_VENDORS": str(self.folder)}
        self.refused("solve", *HEAT, *OPENCL, says="no OpenCL driver is installed; install", status=3, env=env)

    def test_a_failed_compilation_is_quoted(self):
        env = self.env | {"POCL_EXTRA_BUILD_FLAGS": "-Dget_local_id=missing_function"}
        done = self.lamina("solve", *HEAT, *OPENCL, status=3, env=env)
        self.assertRegex(done.stderr, "does not start: its driver does not compile .*missing_function")


if __name__ == "__main__":
    skip_without_module("opencl", POCL.exists(), "pocl-opencl-icd")
    unittest.main()
