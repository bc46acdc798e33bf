#!/bin/bash
# Process 1 of a workload's main container: bash -c THIS xpk COMMAND DUMP_URL SIGNAL_FOLDER
#   [END_FILE [INSTALLER REQUIREMENTS]]
#
# DUMP_URL, if not empty, is where XLA's dump is copied afterwards.
# SIGNAL_FOLDER, if not empty, is shared with the stack-trace sidecar.
# END_FILE is written at the end, if its folder is there, for sidecars that watch it.
# INSTALLER is the text of requirements.sh.
#
# Command substitutions have inner spaces so that Kubernetes cannot take them for its own variables.
# Variables start with xpk_, because setting one that the container has would change it for COMMAND.

finish() {
  if [[ $xpk_signal_folder ]]; then : >"$xpk_signal_folder/stacktrace_signal"; fi
  if [[ $xpk_end_file ]]; then echo "$1" 2>/dev/null >"$xpk_end_file"; fi
  echo "XPK End: $( date )"
  echo "EXIT_CODE=$1"
  exit "$1"
}

forward() {
  xpk_signal=$1 xpk_interrupted=yes
  if [[ $xpk_group ]]; then kill -s "$xpk_signal" -- "-$xpk_group" 2>/dev/null; fi
}

xpk_group='' xpk_signal='' xpk_dump_url=$2 xpk_signal_folder=$3 xpk_end_file=$4
trap 'forward TERM' TERM
trap 'forward INT' INT
echo "XPK Start: $( date )"

if [[ $xpk_dump_url ]] && ! command -v gcloud >/dev/null; then
  echo 'xpk: --debug-dump-gcs needs gcloud in the image' >&2
  finish 24
fi
if [[ $xpk_signal_folder ]]; then
  # A container that is killed outright writes no signal, so the sidecar also looks for a pulse.
  while kill -0 $$ && : >"$xpk_signal_folder/pulse"; do sleep 10; done &>/dev/null &
fi

if [[ $5 ]]; then set -- "$5" xpk "$6" "$1"; else set -- "$1"; fi

# A process group of its own lets one signal reach every part of a list or a pipeline.
# Meanwhile bash would announce a command that ends at once, so its own errors are hidden.
{
  set -m
  "$BASH" -c -- "$@" 2>&3 3>&- &
  xpk_group=$!
  set +m
} 3>&2 2>/dev/null
if [[ $xpk_signal ]]; then forward "$xpk_signal"; fi

# A signal ends the wait, but not the command.
xpk_interrupted=yes
while [[ $xpk_interrupted ]]; do
  xpk_interrupted=''
  wait "$xpk_group"
  xpk_code=$?
done
# The command's shell dies of the signal at once. Its programs may still be saving a checkpoint.
while [[ $xpk_signal ]] && kill -0 -- "-$xpk_group" 2>/dev/null; do sleep 0.1; done

if [[ $xpk_dump_url ]]; then
  gcloud storage cp --recursive /tmp/xla_dump/ "$xpk_dump_url/$HOSTNAME"
fi
finish "$xpk_code"
