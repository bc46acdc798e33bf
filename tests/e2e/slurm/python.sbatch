#!/usr/bin/env python3
#SBATCH --job-name=analysis
#SBATCH --time=10:30

import os

squeue = os.environ["SLURM_JOB_ID"]
print(squeue)
