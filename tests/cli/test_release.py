"""What the first release wrote or shipped still works. release-0.1/ holds its `lamina config` and a report."""

import hashlib
import json
import unittest
from pathlib import Path

from program import HEAT, INPUTS, ROUNDING, ProgramTest

RELEASE = Path(__file__).with_name("release-0.1")
# test_settings.py loads the settings files, and tests/install/test_packages.py builds and runs the example.
SHIPPED = {
    "examples/solve_rows.c": "38cbccfb9956844d",
    "inputs/settings/require-gpu.json": "8997522dae700e6b",
    "inputs/settings/shared-gpu.json": "6cbb89c2418cc484",
    "inputs/settings/tuning.json": "aab26b4273e785e9",
}


def leaves(value, path=()):
    """The place and kind of each value in JSON. A list stands for its first item."""
    if isinstance(value, dict):
        return {leaf for key, member in value.items() for leaf in leaves(member, (*path, key))}
    if isinstance(value, list):
        return leaves(value[0], (*path, 0)) if value else set()
    return {(path, type(value))}


class Release(ProgramTest):
    def test_its_settings_read_back_as_they_were_and_solve(self):
        path = RELEASE / "config.json"
        old, new = json.loads(path.read_text()), json.loads(self.lamina("config", "--config", path).stdout)
        self.assertEqual({key: new[key] for key in old}, old)
        self.assertLess(self.residual(HEAT, self.solve(*HEAT, "--config", path)[1]), 1e-8 * ROUNDING)

    def test_a_report_has_every_key_that_it_had_with_the_same_kind_of_value(self):
        self.lamina("solve", *HEAT, "--pc", "amg", "--rtol", 1e-8, "--report", "report.json")
        old = leaves(json.loads((RELEASE / "report.json").read_text()))
        self.assertGreater(len(old), 100)
        self.assertEqual(old - leaves(self.report()), set())

    def test_its_example_and_settings_files_are_the_ones_under_test(self):
        """To change one, keep a copy in release-0.1/ under the same tests."""
        for name, digest in SHIPPED.items():
            self.assertEqual(hashlib.sha256((INPUTS.parent / name).read_bytes()).hexdigest()[:16], digest, name)


if __name__ == "__main__":
    unittest.main()
