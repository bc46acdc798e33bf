#!/usr/bin/env bash
# Stands in for the one use of scontrol that scripts need to find their peers.

if [[ $1 != show || $2 != hostname?(s) ]]; then
  echo 'xpk: only "scontrol show hostnames" works here' >&2
  exit 1
fi
hosts=${3:-$SLURM_JOB_NODELIST}
echo "${hosts//,/$'\n'}"
