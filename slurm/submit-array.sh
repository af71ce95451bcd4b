#!/bin/bash
# Queues a sweep as a job array, and a merge that runs when every shard has finished.
#
#   slurm/submit-array.sh SHARDS RESULT.nc [SBATCH-OPTION...] -- SWEEP-ARGUMENT...
#   slurm/submit-array.sh 50 out.nc --ntasks=8 --time=1:00:00 -- job.ini
#
# The shards are kept in RESULT.nc.parts, and the same command again runs only what they lack.
# Prints the numbers of the two jobs. The environment is as for sweep.sbatch.
set -eu

usage() {
    echo "usage: $0 SHARDS RESULT.nc [SBATCH-OPTION...] -- SWEEP-ARGUMENT..." >&2
    exit 2
}

[[ $# -ge 4 && $1 =~ ^[1-9][0-9]*$ ]] || usage
shards=$1 result=$2
shift 2
options=()
while (($# > 0)) && [[ $1 != -- ]]; do
    options+=("$1")
    shift
done
(($# > 1)) || usage
shift

# A mistake shows now, not in every task of the array.
"${FEWCAST:-fewcast}" sweep "$@" --shard "0/$shards" --output "$result" --dry-run >&2

here=$(dirname -- "${BASH_SOURCE[0]}")
export FEWCAST_PARTS=$result.parts
mkdir -p -- "$FEWCAST_PARTS"
array=$(sbatch --parsable ${options[@]+"${options[@]}"} --array="0-$((shards - 1))" \
    "$here/sweep.sbatch" "$@")
array=${array%%;*}
merge=$(sbatch --parsable ${options[@]+"${options[@]}"} --nodes=1 --ntasks=1 \
    --dependency="afterok:$array" --kill-on-invalid-dep=yes \
    "$here/merge.sbatch" "$FEWCAST_PARTS" "$shards" "$result")
echo "$array ${merge%%;*}"
