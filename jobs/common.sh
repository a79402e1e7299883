# shellcheck shell=bash
# What the quick start, the test command and CI share: the packages, installing them, and building. Source it.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd -P)

# Names on Debian and Ubuntu.
build_packages=(gcc g++ make cmake libarchive-dev zlib1g-dev libfast-float-dev libjansson-dev libsuitesparse-dev)
# The loaders and what builds against them. A card's own OpenCL and Vulkan drivers come with its kernel driver.
device_packages=(ocl-icd-opencl-dev libvulkan-dev glslc spirv-tools)
# Devices in software, the checkers that run on them, and what the tests of the installation use.
# shellcheck disable=SC2034 # read by tests/run.sh
test_packages=(libcmocka-dev python3-scipy python3-venv python3-h5py pocl-opencl-icd oclgrind mesa-vulkan-drivers vulkan-validationlayers
    spirv-cross git dpkg-dev man-db groff-base)
# For the tests of the job scripts. Only CI installs them, since the packages also enable system services.
# shellcheck disable=SC2034 # read by .ci/run
cluster_packages=(slurmctld slurmd slurm-client munge iproute2)
# An MPI that is already there, from MPICH's package or an environment module, is left to do the job.
if ! command -v mpicc >/dev/null || ! command -v mpiexec >/dev/null; then
    build_packages+=(openmpi-bin libopenmpi-dev)
fi

# Debian's MUMPS, PETSc and PT-Scotch are built for Debian's Open MPI, which they bring along. With another MPI they would be of
# no use, as would the first two beside a PETSc from an environment module.
has_debians_mpi() {
    ! command -v mpicc >/dev/null || [[ $(command -v mpicc) -ef /usr/bin/mpicc.openmpi ]]
}
petsc_packages=(pkg-config)
if [[ -z ${PETSC_DIR-} ]] && has_debians_mpi; then
    petsc_packages+=(libmumps-dev libpetsc-real-dev)
    # The reference BLAS, which is the default, makes a factorisation many times slower.
    [[ -e /usr/lib/$(uname -m)-linux-gnu/libopenblas.so.0 ]] || petsc_packages+=(libopenblas0-pthread)
fi

if has_debians_mpi; then
    test_packages+=(gfortran python3-mpi4py)
fi

# A ROCm from AMD is left to do the job too; kernels/rocm/CMakeLists.txt looks for it in the same places.
add_rocm_packages() {
    if ! PATH=${ROCM_PATH:-/opt/rocm}/bin:$PATH:/opt/rocm/bin command -v hipcc >/dev/null; then
        device_packages+=(hipcc libamdhip64-dev rocm-device-libs)
    fi
}
[[ ! -e /dev/kfd ]] || add_rocm_packages

# Through hwloc, mpiexec would load every OpenCL driver: PoCL then slows its start and swallows its signals.
export HWLOC_COMPONENTS=${HWLOC_COMPONENTS--opencl,-gl}

# Sets `elevate` to the words that make a command run as root, or fails if there are none. A password is asked only
# of an administrator, since sudo reports everyone else who types one.
find_root() {
    elevate=()
    ((EUID != 0)) || return 0
    elevate=(sudo)
    command -v sudo >/dev/null || return 1
    sudo -n true 2>/dev/null || { [[ -t 0 && " $(id -Gn) " =~ \ (sudo|admin|wheel)\  ]] && sudo -v; }
}

apt_install() {
    local apt=("${elevate[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=120)
    local package candidates offered=()
    # One unreachable source fails the update, yet the others may hold all that is needed.
    [[ ${apt_updated-} ]] || "${apt[@]}" update || true
    apt_updated=yes
    # One query for all, since each takes a second where apt keeps no cache, as in a container.
    candidates=$(LC_ALL=C apt-cache policy "$@" | awk -F: '/^[^ ]/ { name = $1 } /^ +Candidate: [0-9]/ { print name }')
    for package; do
        if grep -qxF -- "$package" <<<"$candidates"; then
            offered+=("$package")
        else
            echo "This system's package sources lack $package; going on without it." >&2
        fi
    done
    ((${#offered[@]} == 0)) || "${apt[@]}" install -y --no-install-recommends --no-remove "${offered[@]}" >/dev/null
}

# Installs those that are missing, or names them. It never fails: the build may find or fetch them elsewhere.
install_packages() {
    local package missing=()
    if ! command -v apt-get >/dev/null || ! command -v dpkg-query >/dev/null; then
        echo "This is not Debian or Ubuntu, so nothing is installed. The packages there are: $*" >&2
        return
    fi
    for package; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] || missing+=("$package")
    done
    ((${#missing[@]} > 0)) || return 0
    if find_root; then
        echo "Installing ${missing[*]}"
        apt_install "${missing[@]}" || echo "That failed; building with what is there." >&2
    else
        echo "Building with what is there. With root, this would be installed first: ${missing[*]}" >&2
    fi
}

# The optional packages go second, so that a clash with a vendor's loader costs nothing else.
install_for_build() {
    install_packages "${build_packages[@]}"
    install_packages "${device_packages[@]}"
    install_packages "${petsc_packages[@]}"
    ! has_debians_mpi || install_packages libptscotch-dev
    install_packages libmatio-dev
}

# Takes [BUILD_FOLDER] [CMAKE_OPTION...], sets `build` to the folder, and builds there.
build_lamina() {
    build=$root/build
    if (($# > 0)) && [[ $1 != -* ]]; then
        build=$(realpath -m -- "$1")
        shift
    fi
    if ! command -v cmake >/dev/null; then
        echo "cmake is missing. Lamina needs CMake 3.20 or later, C and C++ compilers and an MPI." >&2
        return 1
    fi
    cmake -S "$root" -B "$build" "$@"
    # A login node may have hundreds of cores, and other users.
    local cores
    cores=$(nproc)
    cmake --build "$build" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$((cores < 16 ? cores : 16))}"
}
