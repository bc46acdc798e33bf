#!/bin/bash
# Process 1 of a task's container. Beside it are the user's script, variables.sh and bin/.
#
# Its own variables start with xpk_, because setting one that the image has would change it for the script.
# shellcheck disable=SC2154  # variables.sh sets them.

xpk_folder=${BASH_SOURCE[0]%/*}
# shellcheck source=/dev/null
source "$xpk_folder/variables.sh"

fail() {
  echo "xpk: $1" >&2
  exit 1
}

# Prints the id of the task at position $1. A run of ids is three numbers: the first, how many, and the step.
task_id() {
  local left=$1 i
  for ((i = 0; left >= xpk_runs[i + 1]; i += 3)); do ((left -= xpk_runs[i + 1])); done
  echo $((xpk_runs[i] + left * xpk_runs[i + 2]))
}

# Prints the address of the first pod. That of an array may have ended long ago, so only other jobs wait for it.
first_address() {
  local address='' deadline=$((SECONDS + 60))
  if ((JOB_COMPLETION_INDEX == 0)); then address=$XPK_POD_IP; fi
  while [[ ! $address ]] && command -v getent >/dev/null; do
    read -r address _ < <(getent ahosts "$SLURM_JOB_FIRST_NODE")
    if [[ $address || $xpk_is_array ]] || ((SECONDS >= deadline)); then break; fi
    sleep 1
  done
  echo "$address"
}

# Prints the file name for a pattern. A backslash anywhere switches the symbols off.
expand() {
  local rest=$1 name='' symbol='^([^%]*)%([0-9]*)(.?)(.*)$' width number
  if [[ $rest == *\\* ]]; then name=${rest//\\/} rest=''; fi
  while [[ $rest =~ $symbol ]]; do
    name+=${BASH_REMATCH[1]} width=${BASH_REMATCH[2]} rest=${BASH_REMATCH[4]} number=''
    case ${BASH_REMATCH[3]} in
      A) number=$xpk_job_id ;;
      a | t) number=$xpk_task_id ;;
      b) number=$((xpk_task_id % 10)) ;;
      j | J) number=$SLURM_JOB_ID ;;
      n) number=$JOB_COMPLETION_INDEX ;;
      N) name+=${HOSTNAME%%.*} ;;
      s) name+='batch' ;;
      u) name+=$USER_ID ;;
      x) name+=$SLURM_JOB_NAME ;;
      %) name+=% ;;
      *) name+=%$width${BASH_REMATCH[3]} ;;
    esac
    if [[ $number ]]; then name+=$(printf '%0*d' $((10#0$width > 10 ? 10 : 10#0$width)) "$number"); fi
  done
  printf '%s\n' "$name$rest"
}

# Makes the file $1 with its folder, and empties it unless $2 is set.
prepare() {
  if [[ $1 == ?*/* ]]; then mkdir -p -- "${1%/*}"; fi
  if [[ $2 ]]; then : >>"$1"; else : >"$1"; fi || fail "cannot write $1"
}

forward() {
  xpk_signal=$1 xpk_interrupted=yes
  if [[ $xpk_group ]]; then kill -s "$xpk_signal" -- "-$xpk_group" 2>/dev/null; fi
}

xpk_position=$((JOB_COMPLETION_INDEX * SLURM_NTASKS_PER_NODE + JOB_CONTAINER_INDEX))
if ((xpk_position >= xpk_tasks)); then exit 0; fi # The last pod may have containers to spare.

xpk_task_id=$(task_id "$xpk_position")
xpk_job_id=$((16#${XPK_JOB_UID:0:8} % 60000000 + 1)) # With its tasks, within the range of Slurm's ids.
SLURM_JOB_FIRST_NODE_IP=$(first_address)
export SLURM_JOB_FIRST_NODE_IP SLURM_NODELIST=$SLURM_JOB_NODELIST
export SLURM_JOB_ID=$xpk_job_id
export SLURM_SUBMIT_HOST=$HOSTNAME SLURMD_NODENAME=$HOSTNAME
export SLURM_PROCID=$xpk_position SLURM_NODEID=$JOB_COMPLETION_INDEX SLURM_LOCALID=$JOB_CONTAINER_INDEX
if [[ $xpk_is_array ]]; then # Each task is a job of its own.
  export SLURM_ARRAY_JOB_ID=$xpk_job_id SLURM_ARRAY_TASK_ID=$xpk_task_id
  SLURM_JOB_ID=$((xpk_job_id + xpk_position)) SLURM_PROCID=0 SLURM_NODEID=0 SLURM_LOCALID=0
fi
export SLURM_JOBID=$SLURM_JOB_ID

# The functions are for a login shell, whose profile sets PATH anew.
export PATH=$xpk_folder/bin:$PATH XPK_SLURM_BIN=$xpk_folder/bin
# shellcheck disable=SC2317
{
  srun() { "$XPK_SLURM_BIN/srun" "$@"; }
  scontrol() { "$XPK_SLURM_BIN/scontrol" "$@"; }
}
export -f srun scontrol

if [[ $xpk_start_folder ]]; then cd -- "$xpk_start_folder" || fail "cannot start in $xpk_start_folder"; fi
xpk_input=$(expand "${xpk_input:-/dev/null}") xpk_output=$(expand "$xpk_output") xpk_error=$(expand "$xpk_error")
if [[ ! -r $xpk_input ]]; then fail "cannot read $xpk_input"; fi

xpk_group='' xpk_signal='' xpk_copiers=()
trap 'forward TERM' TERM
trap 'forward INT' INT

# The script's output goes to 3 and its errors to 4. As in Slurm, errors join the output's file unless they have one.
exec 3>&1 4>&2
if [[ $xpk_output ]]; then
  prepare "$xpk_output" "$xpk_appends_output"
  exec 3> >(exec tee -a -- "$xpk_output")
  xpk_copiers+=($!)
  exec 4>&3
fi
if [[ $xpk_error && $xpk_error != "$xpk_output" ]]; then
  prepare "$xpk_error" "$xpk_appends_error"
  exec 4> >(exec tee -a -- "$xpk_error" >&2 3>&- 4>&-)
  xpk_copiers+=($!)
fi

# A process group of its own lets one signal reach all that the script has started.
# Meanwhile bash would announce a script that ends at once, so its own errors are hidden.
{
  set -m
  "${xpk_interpreter[@]}" "$xpk_folder/script" "${xpk_arguments[@]}" >&3 2>&4 3>&- 4>&- <"$xpk_input" &
  xpk_group=$!
  set +m
} 2>/dev/null
exec 3>&- 4>&-
if [[ $xpk_signal ]]; then forward "$xpk_signal"; fi

# A signal ends the wait, but not the script.
xpk_interrupted=yes
while [[ $xpk_interrupted ]]; do
  xpk_interrupted=''
  wait "$xpk_group"
  xpk_code=$?
done
# The script's shell dies of a signal at once. Its programs may still be saving a checkpoint.
while [[ $xpk_signal ]] && kill -0 -- "-$xpk_group" 2>/dev/null; do sleep 0.1; done

# What the script left in the background ends with it, so that the copies can reach their end.
kill -s TERM -- "-$xpk_group" 2>/dev/null
xpk_deadline=$((SECONDS + 30))
for xpk_copier in "${xpk_copiers[@]}"; do
  while kill -0 "$xpk_copier" 2>/dev/null && ((SECONDS < xpk_deadline)); do sleep 0.02; done
done
exit "$xpk_code"
