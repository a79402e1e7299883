# mypy: ignore-errors
# ruff: noqa: F403, F405, I001
from pathlib import Path

from spack_repo.builtin.build_systems.cmake import CMakePackage
from spack_repo.builtin.build_systems.cuda import CudaPackage
from spack_repo.builtin.build_systems.rocm import ROCmPackage

from spack.package import *


class Lamina(CMakePackage, CudaPackage, ROCmPackage):
    """Sparse linear solver for clusters of CPUs and GPUs."""

    git = Path(__file__).resolve().parents[5].as_uri()  # the checkout that holds this recipe

    version("main", branch="main")

    variant("fortran", default=True, description="The Fortran module")
    variant("python", default=False, description="The Python package")
    variant("mumps", default=True, description="The direct solver for CPUs")
    variant("scotch", default=True, description="Graph partitioning")
    variant("petsc", default=False, description="PETSc's solvers, and the plug-in for PETSc programs")
    variant("matio", default=False, description="MATLAB's files")
    variant("opencl", default=False, description="The OpenCL back end")

    depends_on("c", type="build")
    depends_on("cxx", type="build")
    depends_on("fortran", type="build", when="+fortran")
    depends_on("cmake@3.20:", type="build")
    depends_on("pkgconfig", type="build")
    depends_on("fast-float", type="build")
    depends_on("mpi@3:")
    depends_on("jansson@2.14:")
    depends_on("libarchive")
    depends_on("suite-sparse")
    depends_on("zlib-api")
    depends_on("mumps+mpi+shared+float+double+complex", when="+mumps")
    depends_on("scotch@7:+mpi+shared~int64", when="+scotch")
    depends_on("petsc+mpi+double~complex", when="+petsc")
    depends_on("matio", when="+matio")
    depends_on("opencl", when="+opencl")

    with when("+python"):
        extends("python")
        depends_on("python@3.9:", type=("build", "run"))
        depends_on("py-numpy@1.21:", type="run")
        depends_on("py-scipy@1.7:", type="run")

    def cmake_args(self) -> list[str]:
        parts = ("cuda", "rocm", "opencl", "fortran", "mumps", "scotch", "petsc", "matio")
        args = [self.define_from_variant(f"LAMINA_{part.upper()}", part) for part in parts]
        args += [self.define("LAMINA_VULKAN", False), self.define("LAMINA_CUDSS", False)]
        args.append(self.define("MPI_C_COMPILER", self.spec["mpi"].mpicc))
        for variant, variable in ("cuda_arch", "CMAKE_CUDA_ARCHITECTURES"), ("amdgpu_target", "LAMINA_ROCM_TARGETS"):
            if variant in self.spec.variants and "none" not in self.spec.variants[variant].value:
                args.append(self.define_from_variant(variable, variant))
        return args

    @run_after("install", when="+python")
    def install_python_package(self) -> None:
        cmake("--install", self.build_directory, "--component", "python", "--prefix", python_platlib)
