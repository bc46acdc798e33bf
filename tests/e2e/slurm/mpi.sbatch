#!/bin/bash
#----------------------------------------------------
# Two nodes with four ranks each
#----------------------------------------------------

#SBATCH --partition standard
#SBATCH --nodes 2
#SBATCH --ntasks 8
#SBATCH --ntasks-per-node 4
#SBATCH --time 90

srun -n "$SLURM_NTASKS" ./wave
echo "done at $(date)"
