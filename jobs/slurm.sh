# shellcheck shell=bash
# What the sbatch scripts share: the program, and how srun starts it. A site's `module load` lines belong here.
# Slurm runs a copy of a script, so each finds this file by asking squeue where the original lies.
set -euo pipefail

jobs=$(dirname "${BASH_SOURCE[0]}")
# shellcheck source=program.sh
source "$jobs/program.sh"
if (($# == 0)); then
    echo "Name a matrix: sbatch -p PARTITION -A ACCOUNT SCRIPT MATRIX [FLAG...]" >&2
    exit 2
fi

# Without a plugin that their MPI speaks, the ranks do not find one another. Open MPI 5 speaks only pmix.
if [[ -z ${SLURM_MPI_TYPE-} && $(scontrol show config) =~ MpiDefault\ *=\ ([^[:space:]]+) ]]; then
    site_plugin=${BASH_REMATCH[1]}
    libraries=$(ldd "$lamina" 2>&1 || true)
    if [[ $site_plugin == none || $site_plugin == "(null)" ]]; then
        export SLURM_MPI_TYPE=pmi2
        [[ $libraries != *libopen-pal* ]] || SLURM_MPI_TYPE=pmix
    elif [[ $site_plugin != pmix* && $libraries =~ libopen-pal\.so\.([0-9]+) ]] && ((BASH_REMATCH[1] >= 80)); then
        export SLURM_MPI_TYPE=pmix
    fi
fi

# After sbatch --export=NONE, srun would pass on nothing of what is set here or by a module.
export SLURM_EXPORT_ENV=ALL

# Slurm 23.02 may leave it unset with --ntasks-per-node. The other is like 4(x2),3.
if [[ -z ${SLURM_NTASKS-} ]]; then
    SLURM_NTASKS=$(($(sed -E 's/\(x([0-9]+)\)/*\1/g; s/,/+/g' <<<"$SLURM_TASKS_PER_NODE")))
fi

# Each rank then sees all of the job's GPUs on its node, as direct copies between them require, and Lamina gives it one.
# Not --gpu-bind=none: with it, Slurm 22.05 unsets CUDA_VISIBLE_DEVICES, and a rank may take the GPU of another job.
unset SLURM_GPUS_PER_TASK SLURM_TRES_PER_TASK SLURM_TRES_BIND

# Where the site binds no rank to its cores, Lamina would start threads on all of the node's.
export OMP_NUM_THREADS=${OMP_NUM_THREADS:-${SLURM_CPUS_PER_TASK:-1}}

# Takes [SRUN_OPTION...] PROGRAM [WORD...]. srun does not inherit --cpus-per-task in every release. --wait ends a job
# that has lost a rank; --kill-on-bad-exit, a site's default or not, may put its signal in place of Lamina's status.
launch() {
    srun --cpus-per-task="${SLURM_CPUS_PER_TASK:-1}" --wait=10 --kill-on-bad-exit=0 "$@"
}
