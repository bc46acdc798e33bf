#!/bin/sh
#SBATCH --mem-per-cpu 500MB --cpus-per-task 3
#SBATCH --chdir=/tmp

for part in a b c; do
  srun --exact -c1 ./convert "$part" &
done
wait
cat <<EOF
sbatch next.sh would be the next step.
EOF
