#!/bin/bash
#SBATCH --nodes=1 --exclusive --time=5
#SBATCH --constraint="icelake|skylake"

./benchmark
