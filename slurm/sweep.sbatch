#!/bin/bash
# One sweep on several nodes. Two minutes before its time limit it saves its work and requeues
# itself, as often as it takes.
#
#   sbatch [--nodes=4 --time=2:00:00 ...] slurm/sweep.sbatch job.ini --output out.nc
#
# The arguments are those of `fewcast sweep`. From the environment:
#   FEWCAST           the program (default: fewcast)
#   FEWCAST_LAUNCHER  what starts the ranks (default: srun --mpi=pmix; mpirun works too)
#   FEWCAST_REQUEUES  the most requeues (default: 100)
#   FEWCAST_PARTS     in a job array, the folder for the shards; submit-array.sh sets it
#
#SBATCH --job-name=fewcast
#SBATCH --time=4:00:00
#SBATCH --signal=B:USR1@120
#SBATCH --requeue
#SBATCH --open-mode=append
set -u

# Load your site's modules here, if the submitting shell has not.

export OPENBLAS_NUM_THREADS=1 OMP_NUM_THREADS=1
read -ra launcher <<<"${FEWCAST_LAUNCHER:-srun --mpi=pmix}"

job=$SLURM_JOB_ID
if [[ -n ${SLURM_ARRAY_TASK_ID:-} ]]; then
    # One task has the array's own number as its SLURM_JOB_ID, which would requeue them all.
    job=${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID
    if [[ -n ${FEWCAST_PARTS:-} ]]; then
        set -- "$@" --shard "$SLURM_ARRAY_TASK_ID/$SLURM_ARRAY_TASK_COUNT" \
            --output "$FEWCAST_PARTS/$SLURM_ARRAY_TASK_ID.nc"
    fi
fi

# The shell runs a trap only between commands, so the sweep goes in the background.
"${launcher[@]}" "${FEWCAST:-fewcast}" sweep "$@" &
sweep=$!
trap 'kill -USR1 "$sweep" 2>/dev/null' USR1
while true; do
    wait "$sweep"
    status=$?
    kill -0 "$sweep" 2>/dev/null || break
done
# A signal that came just as the sweep ended has hidden its status.
if ((status > 128)); then
    wait "$sweep"
    status=$?
fi

if ((status == 75 && ${SLURM_RESTART_COUNT:-0} < ${FEWCAST_REQUEUES:-100})); then
    echo "requeueing job $job" >&2
    scontrol requeue "$job"
fi
exit "$status"
