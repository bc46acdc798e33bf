#!/bin/bash
#SBATCH --job-name=serial        # a short name for the job
#SBATCH --nodes=1                # node count
#SBATCH --ntasks=1               # tasks
#SBATCH --cpus-per-task=1        # more than 1 only for threads
#SBATCH --mem-per-cpu=4G         # memory for each core
#SBATCH --time=00:01:00          # limit (HH:MM:SS)

# Don't wait in the login node: hand this to sbatch, and watch it with squeue.
module purge
python3 simulate.py
