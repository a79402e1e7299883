"""Builds a clone of the last commit, installs and packs it, removes the clone and its build, and uses each copy."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from program import HEAT, MPIEXEC, PROGRAM, ROUNDING, ProgramTest, environment

CHECKOUT = Path(__file__).resolve().parents[2]
CMAKE = os.environ.get("CMAKE", "cmake")
MPI = [f"-DMPI_C_COMPILER={os.environ['MPICC']}"] if os.environ.get("MPICC") else []
LIBDIR = "lib/multi-arch"  # deeper than the build's own
# The modules that are quick to build stand for the rest.
OPTIONAL = ("petsc", "mumps", "scotch")
MODULES = [name for name in OPTIONAL if (Path(PROGRAM).parents[1] / f"lib/liblamina_{name}.so").exists()]
CALLER = """\
cmake_minimum_required(VERSION 3.20)
project(caller {language})
find_package(lamina 99 QUIET PATHS "{packages}")
if(lamina_FOUND)
  message(FATAL_ERROR "any version will do")
endif()
find_package(lamina {version} REQUIRED PATHS "{packages}")
find_package(lamina REQUIRED)
add_executable(caller {source})
target_link_libraries(caller PRIVATE lamina::lamina)
"""


def run(*words, cwd=None):
    done = subprocess.run(words, cwd=cwd, env=environment(), capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise RuntimeError(f"{shlex.join(map(str, words))}\n{done.stdout}{done.stderr}")
    return done.stdout


def can_make_deb():
    """A deb depends on packages, so its MPI must come from one."""
    mpi = re.search(r"libmpi\S* => (\S+)", run("ldd", PROGRAM))[1]
    owner = ["dpkg-query", "--search", os.path.realpath(mpi)]
    return shutil.which("dpkg-shlibdeps") and subprocess.run(owner, capture_output=True, check=False).returncode == 0


def install_wheel(clone, build, top):
    """Into a new environment, whose python it returns. pip takes over the build folder, so that nothing is compiled."""
    python, wheels = top / "environment/bin/python", top / "wheels"
    pip = [python, "-m", "pip", "--disable-pip-version-check", "--quiet"]
    try:
        run(sys.executable, "-m", "venv", "--system-site-packages", top / "environment")
        run(*pip, "install", "--retries=0", "--no-compile", "scikit-build-core")
    except RuntimeError:
        return None
    generator = re.search("(?m)^CMAKE_GENERATOR:.*=(.*)", (build / "CMakeCache.txt").read_text())[1]
    settings = [f"build-dir={build}", "cmake.build-type=None", f"cmake.args=-G{generator}"]
    options = ["--no-deps", "--no-build-isolation", *(f"--config-settings={setting}" for setting in settings)]
    run(*pip, "wheel", *options, "--wheel-dir", wheels, clone)
    run(*pip, "install", "--no-index", *wheels.glob("lamina_solver-*-py3-none-*.whl"))
    return python


def files_under(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if not path.is_dir())


class Installation(ProgramTest):
    @classmethod
    def setUpClass(cls):
        scratch = tempfile.TemporaryDirectory()
        cls.addClassCleanup(scratch.cleanup)
        top = Path(scratch.name)
        clone, build, packages = top / "my clone", top / "my build", top / "packages"
        run("git", "clone", "--quiet", "--depth=1", CHECKOUT.as_uri(), clone)
        options = [f"-DLAMINA_{name}=OFF" for name in ("CUDA", "ROCM", "OPENCL", "VULKAN")]
        options += [f"-DLAMINA_{name.upper()}={name in MODULES}" for name in OPTIONAL]
        options += ["-DCMAKE_BUILD_TYPE=None", f"-DCMAKE_INSTALL_LIBDIR={LIBDIR}", *MPI]
        run(CMAKE, "-S", clone, "-B", build, *options)
        run(CMAKE, "--build", build, "--parallel", "2")
        run(CMAKE, "--install", build, "--prefix", top / "first prefix")
        generators = "TGZ;DEB" if can_make_deb() else "TGZ"
        run(Path(shutil.which(CMAKE)).with_name("cpack"), "-G", generators, "-B", packages, cwd=build)
        cls.deb = next((shutil.move(path, top) for path in packages.glob("*.deb")), None)
        shutil.unpack_archive(next(packages.glob("*.tar.gz")), top / "from tar")
        cls.python = install_wheel(clone, build, top)
        for folder in (clone, build, packages):
            shutil.rmtree(folder)

        cls.prefix = (top / "first prefix").rename(top / "moved prefix")
        cls.prefixes = [cls.prefix, *(top / "from tar").iterdir()]
        if cls.deb:
            run("dpkg-deb", "--extract", cls.deb, top / "from deb")
            cls.prefixes.append(top / "from deb" / "usr")
        cls.version = run(cls.prefix / "bin/lamina", "--version").split()[1]

    def check_solve(self, prefix, start, *flags, ranks=2, **more):
        """`start` is the words before the matrix."""
        system = [prefix / "share/lamina/inputs/heat.mtx", "-b", prefix / "share/lamina/inputs/heat_b.mtx"]
        self.execute([*start, *system, "-o", "x.mtx", "--report", "report.json", *flags], **more)
        self.assertLessEqual(self.residual(system, self.vector("x.mtx")), 1e-8 * ROUNDING)
        self.assertEqual(self.report()["ranks"], ranks)
        (self.folder / "x.mtx").unlink()

    def check_modules(self, prefix, program, **more):
        """Each flag fails without its module."""
        needs = {"petsc": ["--method", "petsc"], "mumps": ["--method", "direct"], "scotch": ["--partition", "graph"]}
        for name in MODULES:
            self.check_solve(prefix, [MPIEXEC, "-n", "2", program, "solve"], *needs[name], **more)

    def test_each_copy_solves_on_two_ranks_with_its_own_library_and_modules(self):
        for prefix in self.prefixes:
            with self.subTest(prefix=prefix):
                self.assertIn(f"liblamina.so.0 => {prefix}/", run("ldd", prefix / "bin/lamina"))
                self.check_solve(prefix, [MPIEXEC, "-n", "2", prefix / "bin/lamina", "solve"])
                self.check_modules(prefix, prefix / "bin/lamina")

    def test_the_wheel_solves_with_its_own_library_and_modules(self):
        if not self.python:
            self.skipTest("it needs python3-venv, and pip needs to reach scikit-build-core")
        needs = {"petsc": {"method": "petsc"}, "mumps": {"method": "direct"}, "scotch": {"partition": "graph"}}
        script = f"""
import lamina, numpy, scipy.io
A = scipy.io.mmread({str(HEAT[0])!r})
b = A @ numpy.arange(A.shape[0])
for settings in {[{}, *(needs[name] for name in MODULES)]}:
    assert numpy.linalg.norm(b - A @ lamina.spsolve(A, b, **settings)) <= {ROUNDING}e-8 * numpy.linalg.norm(b)
print(open("/proc/self/maps").read())
"""
        loaded = set(re.findall(r"/.*/liblamina.*", self.execute([self.python, "-I", "-c", script]).stdout))
        (package,) = self.python.parents[1].glob("lib/*/site-packages/lamina")
        self.assertEqual({Path(path).parent for path in loaded}, {package / "lib"})
        carried = {"py.typed", "lib/liblamina.so.0", *(f"lib/liblamina_{name}.so" for name in MODULES)}
        self.assertLessEqual(carried, set(files_under(package)))
        self.assertEqual(len(list(package.glob("lib/liblamina.so*"))), 1)

    def test_the_fortran_example_builds_with_cmake_and_with_pkg_config(self):
        if not (self.prefix / LIBDIR / "liblamina_fortran.a").exists():
            self.skipTest("the Fortran module is not built")
        source = shutil.copy(self.prefix / "share/lamina/examples/solve_triplets.f90", self.folder / "a.f90")
        packages = self.prefix / LIBDIR / "cmake"
        text = CALLER.format(language="Fortran", source=source.name, version=self.version, packages=packages)
        (self.folder / "CMakeLists.txt").write_text(text.replace("lamina::lamina", "lamina::fortran"))
        self.execute([CMAKE, "-B", "build"])
        self.execute([CMAKE, "--build", "build"])
        env = {"PKG_CONFIG_PATH": str(self.prefix / LIBDIR / "pkgconfig")}
        flags = shlex.split(self.execute(["pkg-config", "--cflags", "--libs", "lamina-fortran"], env=env).stdout)
        self.execute([os.environ.get("MPIFC", "mpifort"), source, *flags, "-o", "caller"])
        for caller in "./caller", "build/caller":
            self.execute([MPIEXEC, "-n", "2", caller])

    def test_links_to_the_program_and_to_the_library_lead_to_the_modules(self):
        (self.folder / "lamina").symlink_to(self.prefix / "bin/lamina")
        (self.folder / "liblamina.so.0").symlink_to(self.prefix / LIBDIR / "liblamina.so.0")
        self.check_modules(self.prefix, "./lamina")
        path = os.pathsep.join(filter(None, [str(self.folder), os.environ.get("LD_LIBRARY_PATH")]))
        self.check_modules(self.prefix, "./lamina", env={"LD_LIBRARY_PATH": path})

    def test_each_module_finds_its_libraries(self):
        for name in [*MODULES, "pc"] if "petsc" in MODULES else MODULES:
            self.assertNotIn("not found", run("ldd", self.prefix / LIBDIR / f"liblamina_{name}.so"))

    def test_the_packages_hold_the_installation_and_nothing_of_others(self):
        files = files_under(self.prefix)
        for prefix in self.prefixes[1:]:
            self.assertEqual(files_under(prefix), files)
        self.assertEqual([name for name in files if "lamina" not in name], [])
        for name in (
            "man/man1/lamina.1",
            "bash-completion/completions/lamina",
            "doc/lamina/README.md",
            "doc/lamina/docs/installing.md",
            "lamina/jobs/long.sbatch",
        ):
            self.assertIn(f"share/{name}", files)

    def test_every_link_of_the_installed_manual_leads_somewhere(self):
        pages = list(self.prefix.rglob("*.md"))
        self.assertGreater(len(pages), 10)
        for page in pages:
            for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
                headings = re.findall("^#+ (.*)", (page.parent / name if name else page).read_text(), re.MULTILINE)
                anchors = [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
                self.assertIn(anchor, ["", *anchors], f"{page.name} -> {name}")

    def test_the_library_exports_the_functions_of_its_header_alone(self):
        header = "".join(path.read_text() for path in (self.prefix / "include/lamina").iterdir())
        declared = set(re.findall(r"^(?!typedef)\w[^(\n]*\b(lamina_\w+)\(", header, re.MULTILINE))
        self.assertIn("lamina_context_create", declared)
        for library in (self.prefix / LIBDIR / "liblamina.so", Path(PROGRAM).parents[1] / "lib/liblamina.so"):
            exported = {line.split()[-1] for line in run("nm", "-D", "--defined-only", library).splitlines()}
            self.assertEqual(exported, declared)

    def test_the_deb_depends_on_what_the_program_loads_and_only_suggests_the_rest(self):
        if not self.deb:
            self.skipTest("a deb needs dpkg-dev, and an MPI from a package")
        depends, suggests = (run("dpkg-deb", "--field", self.deb, field) for field in ("Depends", "Suggests"))
        for name in ("libc6 (>=", "libgomp", "mpi"):
            self.assertIn(name, depends)
        self.assertNotRegex(depends, "petsc|mumps|scotch|lamina")
        self.assertNotIn("libc6", suggests)
        if "scotch" in MODULES:
            self.assertIn("libptscotch", suggests)
        self.assertEqual(run("dpkg-deb", "--field", self.deb, "Version").strip(), self.version)

    def test_a_job_script_finds_the_program_beside_it_or_else_on_the_path(self):
        (self.folder / "hosts").write_text("localhost\nlocalhost\n")
        jobs = self.prefix / "share/lamina/jobs"
        self.check_solve(self.prefix, [jobs / "mpirun.sh", "hosts"], env={"MPIEXEC": MPIEXEC})
        shutil.copytree(jobs, self.folder / "my jobs")
        path = f"{self.prefix}/bin:{os.environ['PATH']}"
        self.check_solve(self.prefix, ["my jobs/mpirun.sh", "hosts"], env={"MPIEXEC": MPIEXEC, "PATH": path})

    def example(self, name):
        return shutil.copy(self.prefix / "share/lamina/examples/solve_rows.c", self.folder / name)

    @unittest.skipUnless(shutil.which("pkg-config"), "install pkg-config")
    def test_the_example_builds_with_pkg_config(self):
        env = {"PKG_CONFIG_PATH": str(self.prefix / LIBDIR / "pkgconfig")}
        self.execute(["pkg-config", f"--exact-version={self.version}", "lamina"], env=env)
        flags = shlex.split(self.execute(["pkg-config", "--cflags", "--libs", "lamina"], env=env).stdout)
        for compiler, source in ((os.environ.get("CC", "cc"), "a.c"), (os.environ.get("CXX", "c++"), "a.cpp")):
            with self.subTest(source=source):
                self.execute([compiler, "-Wall", "-Werror", self.example(source), *flags, "-o", "caller"])
                self.execute([MPIEXEC, "-n", "2", "./caller"])

    @unittest.skipUnless(shutil.which("pkg-config"), "install pkg-config")
    def test_each_header_compiles_alone_as_c99_and_cxx11(self):
        env = {"PKG_CONFIG_PATH": str(self.prefix / LIBDIR / "pkgconfig")}
        flags = shlex.split(self.execute(["pkg-config", "--cflags", "lamina"], env=env).stdout)
        flags += ["-Wall", "-Werror", "-fsyntax-only"]
        given = {
            "solve": ["lamina_solver", "lamina_rows"],
            "files": ["lamina_save_options", "lamina_path"],
            "tools": ["lamina_trace", "lamina_sizing"],
        }
        headers = {**given, **{f"{name}_types": types[1:] for name, types in given.items()}}
        headers["types"] = [types[1] for types in given.values()]
        headers["lamina"] = [name for types in given.values() for name in types]
        self.assertEqual({path.stem for path in (self.prefix / "include/lamina").iterdir()}, set(headers))
        for header, types in headers.items():
            uses = "".join(f"extern {name} *a_{name};\n" for name in types)
            (self.folder / "a.c").write_text(f"#include <lamina/{header}.h>\n{uses}")
            with self.subTest(header=header):
                self.execute([os.environ.get("CC", "cc"), "-std=c99", *flags, "a.c"])
                self.execute([os.environ.get("CXX", "c++"), "-std=c++11", *flags, "-x", "c++", "a.c"])

    def test_the_example_builds_with_the_cmake_package_in_either_language_alone(self):
        packages = self.prefix / LIBDIR / "cmake"
        for language, source in (("C", "a.c"), ("CXX", "a.cpp"), ("C CXX", "a.cpp")):
            with self.subTest(language=language):
                self.example(source)
                text = CALLER.format(language=language, source=source, version=self.version, packages=packages)
                (self.folder / "CMakeLists.txt").write_text(text)
                self.execute([CMAKE, "-B", language, *MPI])
                self.execute([CMAKE, "--build", language])
                self.execute([MPIEXEC, "-n", "2", f"./{language}/caller"])


if __name__ == "__main__":
    if not (shutil.which("git") and (CHECKOUT / ".git").exists()):
        print("skipped: it needs git, and a checkout to clone")
        sys.exit(77)
    unittest.main()
