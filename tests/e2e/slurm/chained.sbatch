#!/bin/bash
#SBATCH --time=24:00:00

./relax --resume
if [ ! -f converged ]; then
  sbatch "$0"
fi
