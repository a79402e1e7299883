#!/usr/bin/env bash
# Usage: sbatch -p PARTITION -A ACCOUNT [--nodes N --ntasks-per-node R] [--gpus-per-task 1] jobs/long.sbatch \
#            MATRIX [FLAG...]
# A solve that outlasts the time limit. Five minutes before it, Slurm signals the ranks, they write a checkpoint, and
# the job goes back into the queue, at most REQUEUES (20) times.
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
status=0
launch "$lamina" solve --checkpoint "lamina-long-$SLURM_JOB_ID.checkpoint" "$@" || status=$?
if ((status == CHECKPOINTED)); then
    if ((${SLURM_RESTART_COUNT:-0} < ${REQUEUES:-20})); then
        echo "Requeueing job $SLURM_JOB_ID."
        scontrol requeue "$SLURM_JOB_ID"
    else
        echo "The job has used its ${REQUEUES:-20} requeues; to resume, submit it with --checkpoint and that file." >&2
    fi
fi
exit "$status"
