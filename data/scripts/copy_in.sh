#!/bin/sh
# Unpacks a tar file that holds NAME, as cp would copy that to PATH: sh -c THIS xpk PATH NAME
#
# NAME is a dot for the content of a folder.

set -e
case $1 in */) mkdir -p -- "$1" ;; esac
if [ "$2" = . ]; then mkdir -p -- "$1"; fi
if [ -d "$1" ]; then exec tar -xof - -C "$1"; fi
parent=$( dirname -- "$1" )
mkdir -p -- "$parent"
draft=$( mktemp -d "$parent/.xpk-XXXXXX" )
trap 'rm -rf -- "$draft"' EXIT
tar -xof - -C "$draft"
mv -- "$draft/$2" "$1"
