"""Checks the sources against the layering in docs/architecture.md, whose table of the tree is read here."""

import re
import unittest
from collections import defaultdict
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PUBLIC = "lib/include/lamina/"
PLAIN_DATA = {f"{PUBLIC}{audience}_types.h" for audience in ("solve", "files", "tools")}
SEARCHED = ["lib", "lib/include", "kernels", "app"]
SUFFIXES = {".c", ".h", ".cpp", ".cu", ".cuh", ".cl", ".glsl"}
FOLDERS = re.findall(r"^\| `([\w/]+/)` \|", (ROOT / "docs/architecture.md").read_text(), re.MULTILINE)
PEERS = ("lib/krylov/", "lib/precond/", "lib/amg/", "lib/direct/")
# The same word, which means something else there; or a client of the library that names a setting as a user would.
OTHER_USES = {
    ("kernels/portable/kernel_table.h", "jacobi"): "a kernel's label",
    ("lib/direct/external.c", "petsc"): "the name of a module",
    ("lib/config/check.c", "none"): "a child without a method",
    ("lib/config/settings.c", "none"): "a child without a method",
    ("lib/precond/fieldsplit/schur.c", "none"): "no Schur complement",
    ("bindings/petsc/goal.c", "none"): "a type of PETSc's KSP",
    ("app/common/format.c", "none"): "printed as 'no preconditioner'",
    ("app/commands/bench.c", "cg"): "what the command times",
    ("app/commands/bench.c", "jacobi"): "what the command times",
}
SOURCES = {
    path.relative_to(ROOT).as_posix(): path.read_text()
    for top in ("app", "bindings", "lib", "kernels")
    for path in sorted((ROOT / top).rglob("*"))
    if path.suffix in SUFFIXES
}


def layer_of(source):
    """The row of the innermost folder that holds it."""
    holding = [folder for folder in FOLDERS if source.startswith(folder)]
    return FOLDERS.index(max(holding, key=len)) if holding else None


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
        return header.startswith(PUBLIC) or (header.startswith("app/") and layer_of(header) >= layer_of(source))
    if source.startswith("bindings/"):
        return header.startswith(PUBLIC) or layer_of(header) == layer_of(source)
    if header.startswith(PUBLIC):
        return header in PLAIN_DATA or source.startswith(("lib/api/", PUBLIC))
    return layer_of(header) >= layer_of(source)


def unit_of(source):
    """x.c and x.h count as one file."""
    return source.rpartition(".")[0]


def cycles_in(includes):
    """Each largest group of files that all reach one another by includes."""
    reached = defaultdict(set)
    for source, header in includes:
        reached[unit_of(source)].add(unit_of(header))
    for middle in list(reached):
        for units in reached.values():
            if middle in units:
                units |= reached[middle]
    groups = {
        tuple(sorted(other for other in units if unit in reached.get(other, ()))) for unit, units in reached.items()
    }
    return sorted(group for group in groups if len(group) > 1)


def sources_naming(pattern):
    return {source for source, text in SOURCES.items() if re.search(pattern, text)}


def registered_types():
    """Each symbol in the registry, with the file that defines it and its name in the settings."""
    for row in re.findall(r"\bX\((\w+)\)", SOURCES["lib/driver/registry.c"]):
        definition = rf'(?ms)^const LinOpType {row}_type =.*?"([^"]+)"'
        (source,) = sources_naming(definition)
        yield f"{row}_type", source, re.findall(definition, SOURCES[source])[0]


def without_default_children(text):
    return re.sub(r"(?s)\(const ChildSlot\[\]\)\{.*?\{0\}\}", "", text)


class Layers(unittest.TestCase):
    maxDiff = None
    includes = tuple((source, header) for source in SOURCES for header in included_by(source))

    def test_the_table_lists_the_folders_that_exist(self):
        self.assertEqual([source for source in SOURCES if layer_of(source) is None], [])
        self.assertEqual([folder for folder in FOLDERS if not (ROOT / folder).is_dir()], [])

    def test_no_include_goes_upward(self):
        self.assertGreater(len(self.includes), len(SOURCES))
        self.assertIn(("bindings/petsc/call.h", PUBLIC + "solve.h"), self.includes)
        self.assertEqual([pair for pair in self.includes if not may_include(*pair)], [])

    def test_there_is_no_cycle_of_files(self):
        self.assertEqual(cycles_in(self.includes), [])

    def test_a_cycle_through_sources_and_headers_is_found(self):
        chain = [("a.c", "a.h"), ("a.c", "b.h"), ("b.c", "c.h"), ("c.c", "d.h"), ("e.c", "a.h")]
        self.assertEqual(cycles_in(chain), [])
        self.assertEqual(cycles_in([*chain, ("c.h", "a.h")]), [("a", "b", "c")])

    def test_the_plain_data_declares_no_function_and_needs_no_mpi(self):
        declaring = sources_naming(r"(?m)^(?!typedef)\w[^(\n]*\blamina_\w+\(|<mpi\.h>")
        self.assertIn(PUBLIC + "solve.h", declaring)
        self.assertLessEqual(PLAIN_DATA, SOURCES.keys() - declaring)

    def test_no_back_end_is_named_above_the_devices(self):
        naming = sources_naming(r"\bBACKEND_(CUDA|ROCM|VULKAN|OPENCL|METAL|AVX512|AVX2|CPU)\b")
        self.assertIn("lib/device/registry.c", naming)
        self.assertEqual([source for source in naming if layer_of(source) < FOLDERS.index("lib/device/")], [])

    def test_a_type_is_named_only_by_its_own_file_the_registry_and_auto(self):
        types = list(registered_types())
        self.assertIn(("block_cg_type", "lib/krylov/block_cg.c", "block-cg"), types)
        self.assertEqual({own for _, own, _ in types}, sources_naming(r"(?m)^const LinOpType \w+ ="))
        naming = {
            (source, name)
            for symbol, own, name in types
            for source in sources_naming(rf'"{name}"|\b{symbol}\b') - {own, "lib/driver/registry.c"}
            if not source.startswith("lib/auto/")
            and re.search(rf'"{name}"|\b{symbol}\b', without_default_children(SOURCES[source]))
        }
        self.assertEqual(naming, set(OTHER_USES))

    def test_the_peers_see_neither_one_another_nor_anything_above_them(self):
        below = FOLDERS.index("lib/op/")
        self.assertEqual(set(FOLDERS[FOLDERS.index("lib/auto/") + 1 : below]), set(PEERS))
        for source, header in self.includes:
            if header.startswith(PEERS) and layer_of(source) > FOLDERS.index("lib/auto/"):
                self.assertEqual(layer_of(source), layer_of(header), (source, header))

    def test_only_their_modules_see_petsc_scotch_and_matio(self):
        for header, folders in (
            ("petsc", {"lib/direct/petsc", "bindings/petsc"}),
            ("ptscotch", {"lib/graph/scotch"}),
            ("matio", {"lib/io/matlab/matio"}),
        ):
            seeing = sources_naming(rf"#\s*include\s*<{header}")
            self.assertEqual({source.rpartition("/")[0] for source in seeing}, folders)


if __name__ == "__main__":
    unittest.main()
