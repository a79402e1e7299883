#!/usr/bin/env bash
# Usage: [BUILD=DIR] tests/fuzz/run.sh [SECONDS] [TARGET...]
# Builds the fuzz targets with Clang and matio and runs each in turn, by default all of them for 600 seconds. What a target has
# learnt, its log and its findings stay in BUILD/fuzz/TARGET (default: build-fuzz).
set -euo pipefail

here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd -P)
root=$(dirname "$(dirname "$here")")
build=$(realpath -m "${BUILD:-$root/build-fuzz}")
all=(market boeing petsc tar compressed triplets hypre numpy matlab vector checkpoint)

seconds=600
if [[ ${1:-} =~ ^[1-9][0-9]*$ ]]; then
    seconds=$1
    shift
fi
(($# > 0)) || set -- "${all[@]}"
for target; do
    if [[ " ${all[*]} " != *" $target "* ]]; then
        echo "usage: $0 [SECONDS] [TARGET...], with at least one second, and targets among: ${all[*]}" >&2
        exit 2
    fi
done

CC=${CC:-clang} CXX=${CXX:-clang++} cmake -S "$root" -B "$build" --log-level=WARNING -DLAMINA_FUZZ=ON \
    -DLAMINA_{CUDA,ROCM,OPENCL,VULKAN,PETSC,SCOTCH}=OFF -DCMAKE_BUILD_TYPE=Debug \
    -DCMAKE_{C,CXX}_FLAGS_DEBUG="-O1 -gline-tables-only"
cmake --build "$build" -j "$(nproc)" --target lamina_matio "${@/#/fuzz_}"
python3 "$here/seeds.py" "$build/fuzz" "${SHARED:-$root/../shared}"

export LAMINA_MODULE_PATH=$build/lib
export OMPI_MCA_ess_singleton_isolated=1 OMPI_MCA_pml=ob1 OMPI_MCA_btl=self HWLOC_COMPONENTS=-opencl,-gl,-pci
status=0
for target; do
    folder=$build/fuzz/$target
    mkdir -p "$folder"/{corpus,seeds}
    # Open MPI takes over the fatal signals unless it is told not to.
    if FUZZ_SEEDS=$folder/seeds OMPI_MCA_opal_signal='' "$build/bin/fuzz_$target" -max_total_time="$seconds" \
        -max_len=8192 -timeout=20 -malloc_limit_mb=1024 -dict="$here/dictionaries/$target.dict" \
        -artifact_prefix="$folder/" "$folder"/{corpus,seeds} >"$folder/log" 2>&1; then
        echo "$target: nothing found; $(grep DONE "$folder/log")"
    else
        tail -n 60 "$folder/log"
        echo "$target: FAILED; see $folder/log"
        status=1
    fi
done
exit "$status"
