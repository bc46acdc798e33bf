#!/bin/bash
# Process 1 of a workload's main container: bash -c THIS xpk COMMAND DUMP_URL SIGNAL_FOLDER
#
# DUMP_URL, if not empty, is where XLA's dump is copied afterwards.
# SIGNAL_FOLDER, if not empty, is shared with the stack-trace sidecar.
#
# Command substitutions have inner spaces so that Kubernetes cannot take them for its own variables.

finish() {
  if [[ $signal_folder ]]; then : >"$signal_folder/stacktrace_signal"; fi
  echo "XPK End: $( date )"
  echo "EXIT_CODE=$1"
  exit "$1"
}

forward() {
  signal=$1 interrupted=yes
  if [[ $group ]]; then kill -s "$signal" -- "-$group" 2>/dev/null; fi
}

group='' signal='' dump_url=$2 signal_folder=$3
trap 'forward TERM' TERM
trap 'forward INT' INT
echo "XPK Start: $( date )"

if [[ $dump_url ]] && ! command -v gcloud >/dev/null; then
  echo 'xpk: --debug-dump-gcs needs gcloud in the image' >&2
  finish 24
fi
if [[ $signal_folder ]]; then
  # A container that is killed outright writes no signal, so the sidecar also looks for a pulse.
  while kill -0 $$ && : >"$signal_folder/pulse"; do sleep 10; done &>/dev/null &
fi

# A process group of its own lets one signal reach every part of a list or a pipeline.
set -m
"$BASH" -c -- "$1" &
group=$!
set +m
if [[ $signal ]]; then forward "$signal"; fi

# A signal ends the wait, but not the command.
interrupted=yes
while [[ $interrupted ]]; do
  interrupted=''
  wait "$group"
  code=$?
done
# The command's shell dies of the signal at once. Its programs may still be saving a checkpoint.
while [[ $signal ]] && kill -0 -- "-$group" 2>/dev/null; do sleep 0.1; done

if [[ $dump_url ]]; then
  gcloud storage cp --recursive /tmp/xla_dump/ "$dump_url/$HOSTNAME"
fi
finish "$code"
