#!/bin/bash
# Joins the shards of a job array; submit-array.sh queues it behind the array.
#
#   sbatch slurm/merge.sbatch PARTS-FOLDER SHARDS RESULT.nc
#
#SBATCH --job-name=fewcast-merge
#SBATCH --time=1:00:00
set -eu

parts=()
for ((shard = 0; shard < $2; shard++)); do
    parts+=("$1/$shard.nc")
done
exec "${FEWCAST:-fewcast}" merge --output "$3" -- "${parts[@]}"
