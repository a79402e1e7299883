"""A fault that only the last rank meets ends the whole job, with one message and the right status.

A lost device is in cli/test_devices.py."""

import fcntl
import os
import termios
import unittest

from program import HEAT, ProgramTest, command

RANKS = 3
MIB = 1 << 20


class Faults(ProgramTest):
    def fails_with_last_rank_limited(self, limit, *words, says):
        task = ["solve", *words, "--enabled", "false", "-o", "x.mtx", "--report", "report.json"]
        done = self.execute([*command(task, RANKS - 1), ":", "-n", "1", "prlimit", limit, *command(task)], status=3)
        self.assertRegex(done.stderr, f"^lamina: .*{says}")
        self.assertEqual(done.stderr.count("lamina: "), 1, done.stderr)
        self.assertEqual(self.contents(), {})

    def test_a_bad_line(self):
        for index, name in ((0, "A.mtx"), (2, "b.mtx")):
            lines = HEAT[index].read_text().splitlines()
            lines[-2] += "x"
            (self.folder / name).write_text("\n".join(lines) + "\n")
            system = [*HEAT[:index], name, *HEAT[index + 1 :]]
            with self.subTest(name=name):
                self.refused("solve", *system, "-o", "x.mtx", says=f"^{name}:{len(lines) - 1}: ", ranks=RANKS)

    def test_processes_that_mpi_has_not_joined(self):
        for launcher in ({"PMI_SIZE": "4", "PMI_RANK": "0"}, {"SLURM_STEP_NUM_TASKS": "4"}):
            self.refused("solve", *HEAT, "-o", "x.mtx", says="started 4 processes", status=3, env=launcher)
        other = self.lamina("solve", *HEAT, "-o", "x.mtx", status=3, env={"PMI_SIZE": "4", "PMI_RANK": "1"})
        self.assertEqual((other.stderr, self.contents()), ("", {}))

    def test_only_what_is_typed_in_an_interactive_step_runs_alone(self):
        step = {"SLURM_JOBID": "1", "SLURM_NODELIST": "localhost", "SLURM_STEP_ID": "0", "SLURM_PROCID": "0"}
        shell = {"SLURM_STEP_NUM_TASKS": "4", "SLURM_PTY_PORT": "1"}
        outer, inner = os.openpty()
        self.addCleanup(os.close, outer)
        self.addCleanup(os.close, inner)
        terminal = {"start_new_session": True, "preexec_fn": lambda: fcntl.ioctl(inner, termios.TIOCSCTTY, 0)}
        self.lamina("solve", *HEAT, env=step | shell, **terminal)
        self.lamina("solve", *HEAT, env=step | {"SLURM_STEP_NUM_TASKS": "1"})
        self.refused("solve", *HEAT, says="started 4 processes", status=3, env=shell, start_new_session=True)

    def test_no_memory(self):
        cases = {
            "the matrix": ["gen:diffusion27:120"],
            "the right-hand sides": ["gen:poisson7:48", "--columns", "512"],
            "the basis": ["gen:poisson7:64", "--method", "gmres", "--pc", "none", "--restart", "200"],
        }
        for victim, words in cases.items():
            with self.subTest(victim=victim):
                self.fails_with_last_rank_limited(f"--data={128 * MIB}", *words, says="out of (host )?memory")

    def test_no_room_for_its_part_of_x(self):
        # x takes 7 MB, and the limit falls in its last third. MPI's shared memory must fit below it.
        self.fails_with_last_rank_limited(f"--fsize={6 * MIB}", "gen:poisson7:70", "--rtol", "0.1", says="make room")


if __name__ == "__main__":
    unittest.main()
