#!/usr/bin/env bash
# Usage: sbatch -p PARTITION -A ACCOUNT [--array 1-TASKS] [--gpus-per-task 1] jobs/array.sbatch MATRIX... [FLAG...]
# Deals the matrices out to the tasks of an array. The right-hand side of NAME.ENDING is the first of NAME_b.ENDING,
# NAME_b.mtx and NAME_b.npy that lies beside it.
# The Kth matrix leaves K-NAME_x.mtx and K-NAME.json in lamina-array-JOB/.
#SBATCH --job-name=lamina-array
#SBATCH --output=%x-%A_%a.out
#SBATCH --array=1-4
#SBATCH --nodes=1
#SBATCH --ntasks-per-node=1
#SBATCH --cpus-per-task=4
#SBATCH --time=1:00:00
: "${SLURM_JOB_ID:?start this script with sbatch}"
submitted=$(squeue -h -j "$SLURM_JOB_ID" -o %o)
# shellcheck source=slurm.sh
source "$(dirname "${submitted%%.sbatch*}")/slurm.sh" || exit 2

if ((SLURM_ARRAY_TASK_MAX - SLURM_ARRAY_TASK_MIN + 1 != SLURM_ARRAY_TASK_COUNT)); then
    echo "The array has gaps, so some matrices would be left out; give a range, such as --array 1-8." >&2
    exit 2
fi

# Sets `rhs` to that of this matrix, or to nothing.
find_rhs() {
    [[ $1 =~ (\.[^./]+(\.(gz|bz2|xz|zst))?)?$ ]]
    local ending=${BASH_REMATCH[0]}
    for rhs in "${1%"$ending"}"_b{"$ending",.mtx,.npy}; do
        [[ ! -e $rhs ]] || return 0
    done
    rhs=
}

# A pattern such as *.mtx names the right-hand sides too.
named=() matrices=()
declare -A is_rhs
while (($# > 0)) && [[ $1 != -* ]]; do
    find_rhs "$1"
    is_rhs[:$rhs]=$rhs
    named+=("$1")
    shift
done
for matrix in "${named[@]}"; do
    [[ ${is_rhs[:$matrix]-} ]] || matrices+=("$matrix")
done
if ((${#matrices[@]} == 0)); then
    echo "No matrix was named; put the matrices before the flags." >&2
    exit 2
fi

results=lamina-array-$SLURM_ARRAY_JOB_ID
mkdir -p "$results"
worst=0
for ((k = SLURM_ARRAY_TASK_ID - SLURM_ARRAY_TASK_MIN; k < ${#matrices[@]}; k += SLURM_ARRAY_TASK_COUNT)); do
    matrix=${matrices[k]}
    name=${matrix##*/}
    stem=$results/$((k + 1))-${name%.mtx*}
    files=(-o "${stem}_x.mtx" --report "$stem.json")
    find_rhs "$matrix"
    [[ -z $rhs ]] || files+=(-b "$rhs")
    launch "$lamina" solve "$matrix" "${files[@]}" "$@" || worst=$(($? > worst ? $? : worst))
done
exit "$worst"
