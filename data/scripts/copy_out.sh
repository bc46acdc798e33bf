#!/bin/sh
# Prints a tar file of a folder's content, or of one file: sh -c THIS xpk PATH

if [ -d "$1" ]; then exec tar -cf - -C "$1" .; fi
if [ -f "$1" ]; then exec tar -chf - -C "$( dirname -- "$1" )" "./${1##*/}"; fi
echo "it has no file or folder $1" >&2
exit 1
