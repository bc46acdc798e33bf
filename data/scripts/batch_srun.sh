#!/usr/bin/env bash
# Stands in for srun. The script already runs once in each task, so this drops the options and runs the command.

while [[ $1 == -* ]]; do
  option=$1
  shift
  case $option in
    --) break ;;
    --multi-prog)
      echo 'xpk: srun has no --multi-prog here' >&2
      exit 1
      ;;
    # The value is attached, or there is none.
    --*=* | --bcast | --compress | --contiguous | --disable-status | --exact | --exclusive | --hold | --immediate) ;;
    --kill-on-bad-exit | --label | --nice | --no-* | --overcommit | --overlap | --oversubscribe | --preserve-env) ;;
    --propagate | --pty | --quiet | --quit-on-interrupt | --reboot | --resv-ports | --send-libs | --spread-job) ;;
    --test-only | --unbuffered | --use-min-nodes | --verbose | --wait-for-children | --whole | --x11) ;;
    --container-entrypoint | --container-mount-home | --container-remap-root | --container-writable) ;;
    --*) shift ;;
    # Letters can be joined, as in -ln 4. The last takes the next word unless it is a switch too.
    *) if [[ $option =~ ^-[EHlOQsuvXZ]*[AbBcCdDeFGiJLmMnNopqrStTwWx]$ ]]; then shift; fi ;;
  esac
done

if (($# == 0)); then
  echo 'xpk: srun was given no command' >&2
  exit 1
fi
if [[ $1 != */* && -f $1 && -x $1 ]] && ! command -v -- "$1" >/dev/null; then
  set -- "./$1" "${@:2}" # srun also looks in the working directory.
fi
exec -- "$@"
