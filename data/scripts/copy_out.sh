#!/bin/sh
# Prints a tar file of a folder's content, or of one file: sh -c THIS xpk PATH

if [ -d "$1" ]; then
  tar -cf - -C "$1" .
elif [ -f "$1" ]; then
  tar -chf - -C "$( dirname -- "$1" )" "./${1##*/}"
else
  echo "it has no file or folder $1" >&2
  exit 1
fi
code=$?
# GNU's tar exits with 1 if a file has changed while it was read, as the log of a running job does.
case $code,$( tar --version 2>/dev/null ) in 1,*GNU*) exit 0 ;; esac
exit "$code"
