"""Holds the sources to the layering in docs/architecture.md, whose table of the tree is read here."""

import re
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PUBLIC = "lib/include/lamina/"
PLAIN_DATA = {f"{PUBLIC}{audience}_types.h" for audience in ("solve", "files", "tools")}
SEARCHED = ["lib", "lib/include", "kernels"]
SUFFIXES = {".c", ".h", ".cpp", ".cu", ".cuh", ".cl", ".glsl"}
FOLDERS = re.findall(r"^\| `([\w/]+/)` \|", (ROOT / "docs/architecture.md").read_text(), re.MULTILINE)
SOURCES = {
    path.relative_to(ROOT).as_posix(): path.read_text()
    for top in ("app", "lib", "kernels")
    for path in sorted((ROOT / top).rglob("*"))
    if path.suffix in SUFFIXES
}


def layer_of(source):
    return next((layer for layer, folder in enumerate(FOLDERS) if source.startswith(folder)), None)


def included_by(source):
    """The project's own files among those that it includes."""
    for name in re.findall(r'^\s*#\s*include\s*["<](.+)[">]', SOURCES[source], re.MULTILINE):
        for folder in (ROOT / source).parent, *(ROOT / folder for folder in SEARCHED):
            if (folder / name).is_file():
                yield (folder / name).resolve().relative_to(ROOT).as_posix()
                break


def may_include(source, header):
    if source.startswith("kernels/"):
        return header.startswith(("kernels/", "lib/base/"))
    if source.startswith("app/"):
        return header.startswith(("app/", PUBLIC))
    if header.startswith(PUBLIC):
        return header in PLAIN_DATA or source.startswith(("lib/api/", PUBLIC))
    return layer_of(header) >= layer_of(source)


def sources_naming(pattern):
    return {source for source, text in SOURCES.items() if re.search(pattern, text)}


class Layers(unittest.TestCase):
    def test_the_table_lists_the_folders_that_exist(self):
        self.assertEqual([source for source in SOURCES if layer_of(source) is None], [])
        self.assertEqual([folder for folder in FOLDERS if not (ROOT / folder).is_dir()], [])

    def test_no_include_goes_upward(self):
        includes = [(source, header) for source in SOURCES for header in included_by(source)]
        self.assertGreater(len(includes), len(SOURCES))
        self.assertEqual([pair for pair in includes if not may_include(*pair)], [])

    def test_no_back_end_is_named_above_the_devices(self):
        naming = sources_naming(r"\bBACKEND_(CUDA|ROCM|VULKAN|OPENCL|METAL|AVX512|AVX2|CPU)\b")
        self.assertIn("lib/device/registry.c", naming)
        self.assertEqual([source for source in naming if layer_of(source) < FOLDERS.index("lib/device/")], [])

    def test_only_their_modules_see_petsc_and_scotch(self):
        for header, folder in ("petsc", "lib/petsc/"), ("ptscotch", "lib/graph/scotch/"):
            seeing = sources_naming(rf"#\s*include\s*<{header}")
            self.assertEqual({source[: len(folder)] for source in seeing}, {folder})


if __name__ == "__main__":
    unittest.main()
