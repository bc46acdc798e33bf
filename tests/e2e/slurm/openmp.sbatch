#!/bin/bash -l
#SBATCH -J threads
#SBATCH -N1 -n1
#SBATCH -c 8
#SBATCH --mem=16000
#SBATCH -t 1-12
#SBATCH -o threads.%j.out -e threads.%j.err

export OMP_NUM_THREADS=${SLURM_CPUS_PER_TASK:-1}
srun --cpu-bind=cores ./solver
