#!/bin/bash
# Comes first on a pod's PATH under each of Python's names, and starts the real one. A command such
# as `PYTHONPATH=. python3 train.py` would otherwise go without the sitecustomize.py beside it.
own=${0%/*}
[[ :${PYTHONPATH-}: == *":$own:"* ]] || export PYTHONPATH=$own${PYTHONPATH:+:$PYTHONPATH}
exec "$(PATH=${PATH##*"$own:"} type -P "${0##*/}")" "$@"
