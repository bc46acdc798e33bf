#!/bin/bash
#SBATCH -A project1234
#SBATCH -q regular
#SBATCH -N 4
#SBATCH --mail-type=END,FAIL
#SBATCH -t 00:30:00

srun ./model
