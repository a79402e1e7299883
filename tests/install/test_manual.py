"""The man page as man shows it, and the completion in an interactive bash, each against the program's help."""

import os
import pty
import re
import select
import shlex
import shutil
import subprocess
import unittest
from pathlib import Path

from program import PROGRAM, ProgramTest

FILLED = Path(PROGRAM).parents[1] / "app" / "manual"
# Each Tab leaves a line with what was offered, and Ctrl-T one with the command line as it then stands.
BASHRC = r"""
source {completion}
_spy() {{ _lamina "$@"; printf '\nOFFERED<%s>\n' "${{COMPREPLY[*]}}"; }}
complete -F _spy lamina
bind -x '"\C-t": printf "\nLINE<%s>\n" "$READLINE_LINE"; READLINE_LINE='
set -u
echo READY
"""


class Help(ProgramTest):
    def commands(self):
        return re.findall(r"^  ([a-z]+)  ", self.lamina("--help").stdout, re.MULTILINE)

    def flags(self, command):
        """Each entry of the command's help: its letter, name, value and meaning."""
        options = self.lamina(command, "--help-all").stdout.partition("\nOptions:\n")[2]
        entries = re.findall(r"^  (?:(-\w), )?(--\S+) (\S*)\s+(.+)", options, re.MULTILINE)
        self.assertEqual(len(entries), len(re.findall("^  -", options, re.MULTILINE)))
        return entries

    def models(self):
        return self.lamina("info", "gen:none:2", status=2).stderr.partition("one of ")[2].strip().split(", ")


@unittest.skipUnless(shutil.which("man") and shutil.which("groff"), "install man-db and groff-base")
class Page(Help):
    def render(self, width):
        done = self.execute(["man", "--warnings=w", "-l", FILLED / "lamina.1"], env={"MANWIDTH": str(width)})
        self.assertEqual(done.stderr, "")
        return done.stdout

    def test_it_fits_a_terminal_without_warnings(self):
        page = self.render(80)
        self.assertLessEqual(max(map(len, page.splitlines())), 80)
        self.assertNotIn("@", page)
        self.assertIn("L" + self.lamina("--version").stdout.strip()[1:], page)

    def test_it_has_every_command_flag_and_model_of_the_program(self):
        parts = re.split(r"^(?:   )?(\S+)$", self.render(1000), flags=re.MULTILINE)
        sections = {title: " ".join(text.split()) for title, text in zip(parts[1::2], parts[2::2], strict=True)}
        for command in self.commands():
            self.assertIn(f"lamina {command} ", sections["SYNOPSIS"])
            for letter, *words in self.flags(command):
                entry = " ".join(filter(None, [letter and f"{letter},", *words]))
                self.assertIn(entry, sections[command] + sections["OPTIONS"] + sections["SETTINGS"])
        for model in self.models():
            self.assertIn(model, sections["DESCRIPTION"])


class Completion(Help):
    def setUp(self):
        super().setUp()
        (self.folder / ".bashrc").write_text(BASHRC.format(completion=shlex.quote(str(FILLED / "lamina"))))
        (self.folder / "my matrix.mtx").touch()
        self.terminal, inner = pty.openpty()
        env = {"PATH": os.environ["PATH"], "HOME": str(self.folder), "TERM": "dumb", "INPUTRC": os.devnull}
        streams = {"stdin": inner, "stdout": inner, "stderr": inner}
        bash = subprocess.Popen(["bash", "-i"], cwd=self.folder, env=env, start_new_session=True, **streams)
        os.close(inner)
        self.addCleanup(os.close, self.terminal)
        self.addCleanup(bash.wait)
        self.addCleanup(bash.kill)
        self.read_until(r"READY\s+\S")

    def read_until(self, pattern):
        text = ""
        while not re.search(pattern, text):
            self.assertTrue(select.select([self.terminal], [], [], 60)[0], text)
            text += os.read(self.terminal, 65536).decode()
        return text

    def press_tab(self, line, after=""):
        """Returns what was offered, and the line afterwards. The cursor stands before `after`."""
        os.write(self.terminal, (line + after + "\x02" * len(after) + "\t\x14").encode())
        text = self.read_until(r"LINE<.*>\s+\S")
        self.assertNotIn("bash:", text)
        return sorted(re.search("OFFERED<(.*)>", text)[1].split()), re.search("LINE<(.*)>", text)[1]

    def test_it_offers_the_commands_flags_choices_and_models_of_the_program(self):
        self.assertEqual(self.press_tab("lamina ")[0], sorted([*self.commands(), "--help", "--version"]))
        for command in self.commands():
            names = [name for entry in self.flags(command) for name in entry[:2] if name and "CHILD" not in name]
            self.assertEqual(self.press_tab(f"lamina {command} -")[0], sorted(set(names)))
        for _, name, value, _ in self.flags("solve"):
            if "|" in value and value.islower():
                offered = self.press_tab(f"lamina solve {name.replace('CHILD', '1.pc.coarse')} ")[0]
                self.assertEqual(offered, sorted(value.split("|")))
        self.assertEqual(self.press_tab("lamina info gen:")[0], sorted(f"{model}:" for model in self.models()))

    def test_it_finishes_a_word(self):
        for typed, added in (
            ("sol", "ve "),
            ("solve my", r"\ matrix.mtx "),
            (r"solve my\ ", "matrix.mtx "),
            ("solve 'my m", "atrix.mtx' "),
            ("solve -q --pc amg gen:ela", "sticity:"),
            ("solve --pc=amg ge", "n:"),
            ("solve gen:poisson7:9 -b on", "es "),
            ("solve gen:poisson7:9 -b my", r"\ matrix.mtx "),
            ("solve A --report=my", r"\ matrix.mtx "),
            ("solve A --method=gm", "res "),
            ("solve A --tensor-cores.pre", "cision "),
            ("solve A --dispatch.spmv.work", "-groups "),
            ("solve A --pc.smoo", "ther.pc "),
            ("solve A --pc.12.me", "thod "),
            ("solve A --pc.0.pc che", "byshev "),
            ("solve A --pc.0.pc=che", "byshev "),
            ("solve A --pc.0.pc.local.ilu", "-fill "),
            ("solve --pc.0.pc.cycle w gen:ela", "sticity:"),
            ("solve A --pc.0.back", ""),
            ("solve A --pc.nobody.me", ""),
            ("convert --pc.0.me", ""),
            ("convert gen:poisson7:9 my", r"\ matrix.mtx "),
            ("solve A my", ""),
            ("solve A --rtol my", ""),
            ("solve A -- --met", ""),
            ("convert --met", ""),
            ("nonsense --met", ""),
        ):
            with self.subTest(typed=typed):
                self.assertEqual(self.press_tab(f"lamina {typed}")[1], f"lamina {typed}{added}")
        self.assertEqual(self.press_tab("lamina solve --pc ja", after=" A")[1], "lamina solve --pc jacobi A")

    def test_it_runs_nothing_that_is_typed(self):
        for typed in ("-'$(touch ran)' ", "--'$(touch ran)'=", "'$(touch ran)", "-x '`touch ran`",
                      "--pc.0.'$(touch ran)'. "):
            self.press_tab(f"lamina solve {typed}")
        self.assertFalse((self.folder / "ran").exists())


if __name__ == "__main__":
    unittest.main()
