#!/usr/bin/env bash
# Usage: sbatch -p PARTITION -A ACCOUNT [--nodes N --ntasks-per-node R] [--gpus-per-task 1] jobs/long.sbatch \
#            MATRIX [FLAG...]
# A solve that outlasts the time limit. Five minutes before it, Slurm signals the ranks, they write a checkpoint, and
# the job goes back into the queue, at most REQUEUES (20) times, and only if it has made an iteration.
#SBATCH --job-name=lamina-long
#SBATCH --output=%x-%j.out
#SBATCH --open-mode=append
#SBATCH --nodes=1
#SBATCH --ntasks-per-node=2
#SBATCH --cpus-per-task=4
#SBATCH --time=4:00:00
#SBATCH --signal=USR1@300
#SBATCH --requeue
: "${SLURM_JOB_ID:?start this script with sbatch}"
submitted=$(squeue -h -j "$SLURM_JOB_ID" -o %o)
# shellcheck source=slurm.sh
source "$(dirname "${submitted%%.sbatch*}")/slurm.sh" || exit 2

readonly CHECKPOINTED=75
words=(--checkpoint "lamina-long-$SLURM_JOB_ID.checkpoint" "$@")
for ((i = 0; i < ${#words[@]}; i++)); do
    [[ ${words[i]} != --checkpoint ]] || checkpoint=${words[i + 1]-}
    [[ ${words[i]} != --checkpoint=* ]] || checkpoint=${words[i]#*=}
done

# Takes FIRST and COUNT, and adds up those words of the checkpoint; docs/checkpoints.md has its format.
sum_of_words() {
    od -An -v -td8 -w8 -j $((8 * $1)) -N $((8 * $2)) -- "$checkpoint" 2>/dev/null | awk '{ sum += $1 } END { printf "%.0f", sum }'
}

iterations() {
    local candidate_words=131
    [[ $(sum_of_words 1 1) != 1 ]] || candidate_words=8
    sum_of_words $((15 + candidate_words * $(sum_of_words 10 1))) "$(sum_of_words 4 1)" || true
}

before=$(iterations) status=0
launch "$lamina" solve "${words[@]}" || status=$?
if ((status == CHECKPOINTED)); then
    if (($(iterations) <= before)); then
        echo "The job made no iteration, so it is not requeued; submit it with more --time, and --checkpoint $checkpoint." >&2
    elif ((${SLURM_RESTART_COUNT:-0} < ${REQUEUES:-20})); then
        echo "Requeueing job $SLURM_JOB_ID."
        scontrol requeue "$SLURM_JOB_ID"
    else
        echo "The job has used its ${REQUEUES:-20} requeues; to resume, submit it with --checkpoint and that file." >&2
    fi
fi
exit "$status"
