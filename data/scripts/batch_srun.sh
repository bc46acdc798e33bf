#!/usr/bin/env bash
# Stands in for srun. The script already runs once in each task, so this runs the command if the options choose this task.
#
# Its own variables start with xpk_, because setting one that the script has exported would change it for the command.
fail() {
  echo "xpk: srun $1" >&2
  exit 1
}

xpk_list='' xpk_nodes='' xpk_tasks='' xpk_per_node=''
take() {
  case $1 in
    w | --nodelist) xpk_list=$2 ;;
    N | --nodes) xpk_nodes=${2%%-*} ;;
    n | --ntasks) xpk_tasks=$2 ;;
    --ntasks-per-node) xpk_per_node=$2 ;;
    x | r | --exclude | --relative | --nodefile | F) fail 'chooses nodes only by -w and -N here' ;;
  esac
}

while [[ $1 == -* ]]; do
  xpk_option=$1
  shift
  case $xpk_option in
    --) break ;;
    --multi-prog) fail 'has no --multi-prog here' ;;
    --*=*) take "${xpk_option%%=*}" "${xpk_option#*=}" ;;
    # These have no value.
    --bcast | --compress | --contiguous | --disable-status | --exact | --exclusive | --hold | --immediate) ;;
    --kill-on-bad-exit | --label | --nice | --no-* | --overcommit | --overlap | --oversubscribe | --preserve-env) ;;
    --propagate | --pty | --quiet | --quit-on-interrupt | --reboot | --resv-ports | --send-libs | --spread-job) ;;
    --test-only | --unbuffered | --use-min-nodes | --verbose | --wait-for-children | --whole | --x11) ;;
    --container-entrypoint | --container-mount-home | --container-remap-root | --container-writable) ;;
    --*) take "$xpk_option" "$1" && shift ;;
    # Letters can be joined, as in -ln 4. The first that is no switch takes the rest, or else the next word.
    *)
      [[ $xpk_option =~ ^-[EHlOQsuvXZ]*([AbBcCdDeFGiJLmMnNopqrStTwWx])(.*)$ ]] || continue
      take "${BASH_REMATCH[1]}" "${BASH_REMATCH[2]:-$1}"
      [[ ${BASH_REMATCH[2]} ]] || shift
      ;;
  esac
done
(($# > 0)) || fail 'was given no command'
[[ $xpk_nodes$xpk_tasks$xpk_per_node =~ ^[0-9]*$ ]] || fail 'takes numbers for its nodes and tasks'
if [[ $1 != */* && -f $1 && -x $1 ]] && ! command -v -- "$1" >/dev/null; then
  set -- "./$1" "${@:2}" # srun also looks in the working directory.
fi
# A task of an array is a job of its own.
if [[ $SLURM_ARRAY_TASK_ID || ! $xpk_list$xpk_nodes$xpk_tasks$xpk_per_node ]]; then exec -- "$@"; fi

# The step's nodes, by their places in the job.
IFS=, read -ra xpk_hosts <<<"$SLURM_JOB_NODELIST"
xpk_chosen=()
for xpk_index in "${!xpk_hosts[@]}"; do
  xpk_host=${xpk_hosts[xpk_index]}
  if [[ ! $xpk_list || ,$xpk_list, == *,@("$xpk_host"|"${xpk_host%%.*}"),* ]]; then xpk_chosen+=("$xpk_index"); fi
done
xpk_commas=${xpk_list//[!,]/}
[[ ! $xpk_list ]] || ((${#xpk_chosen[@]} > ${#xpk_commas})) || fail "-w $xpk_list names a node that the job does not have"
((xpk_nodes <= ${#xpk_chosen[@]})) || fail "-N $xpk_nodes is more nodes than it has"
xpk_nodes=${xpk_nodes:-${#xpk_chosen[@]}}
xpk_tasks=${xpk_tasks:-$((xpk_nodes * ${xpk_per_node:-$SLURM_NTASKS_PER_NODE}))}
((xpk_tasks > 0 && xpk_tasks <= xpk_nodes * SLURM_NTASKS_PER_NODE)) || fail "cannot start $xpk_tasks tasks on $xpk_nodes of the job's nodes"
if ((xpk_tasks == ${#xpk_hosts[@]} * SLURM_NTASKS_PER_NODE)); then exec -- "$@"; fi
if ((xpk_nodes > xpk_tasks)); then xpk_nodes=$xpk_tasks; fi

# Prints the address of the node at place $1.
address_of() {
  local address='' deadline=$((SECONDS + 60))
  if (($1 == SLURM_NODEID)); then address=$XPK_POD_IP; elif (($1 == 0)); then address=$SLURM_JOB_FIRST_NODE_IP; fi
  until [[ $address ]] || read -r address _ < <(getent ahosts "${xpk_hosts[$1]}"); do
    ((SECONDS < deadline)) || fail "cannot find the address of ${xpk_hosts[$1]}"
    sleep 1
  done
  echo "$address"
}

# As in Slurm, the tasks are shared out evenly, and ranked in blocks.
for ((xpk_place = 0, xpk_rank = 0; xpk_place < xpk_nodes; xpk_place++)); do
  xpk_index=${xpk_chosen[xpk_place]}
  for ((xpk_local = 0; xpk_local < (xpk_tasks + xpk_nodes - 1 - xpk_place) / xpk_nodes; xpk_local++, xpk_rank++)); do
    if [[ ${1##*/} == hostname ]]; then # Every task needs this answer, and can give it.
      if [[ $2 == @(-i|-I|--ip-address|--all-ip-addresses) ]]; then address_of "$xpk_index"; else echo "${xpk_hosts[xpk_index]}"; fi
    elif ((xpk_index == SLURM_NODEID && xpk_local == SLURM_LOCALID)); then
      SLURM_PROCID=$xpk_rank SLURM_NODEID=$xpk_place SLURM_NTASKS=$xpk_tasks SLURM_NPROCS=$xpk_tasks \
        SLURM_NNODES=$xpk_nodes exec -- "$@"
    fi
  done
done
