#!/usr/bin/env bash
#SBATCH --job-name="rate sweep"
#SBATCH --array=1-100%10
#SBATCH --output=logs/%x_%A_%3a.out
#SBATCH --open-mode=append
#SBATCH --requeue
##SBATCH --qos=debug

rate=$(sed -n "${SLURM_ARRAY_TASK_ID}p" rates.txt)
python3 train.py --rate "$rate"
