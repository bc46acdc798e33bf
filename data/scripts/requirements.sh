#!/bin/bash
# Installs Python packages and then runs a command: bash -c THIS xpk REQUIREMENTS COMMAND
#
# They go into an environment of their own, which also sees what is installed already. So pip needs no right to change
# the image, and on a local cluster it leaves the user's Python alone.

xpk_fail() {
  echo "xpk: --requirements: $1" >&2
  exit 1
}

python3 -m pip --version >/dev/null || xpk_fail 'the image needs python3 with pip'
xpk_folder=$( mktemp -d ) || xpk_fail 'it needs a folder for temporary files'
python3 -m venv --without-pip --system-site-packages "$xpk_folder" || xpk_fail 'python3 cannot make an environment'
xpk_packages=$( "$xpk_folder/bin/python" -c 'import sysconfig; print(sysconfig.get_path("purelib"))' )
# If python3 is itself in an environment, the new one would see only the packages of their common base.
python3 -c 'import site
for path in site.getsitepackages(): print("import site; site.addsitedir(%r)" % path)' >"$xpk_packages/xpk.pth"
printf '%s' "$1" >"$xpk_folder/requirements.txt"
"$xpk_folder/bin/python" -m pip install --disable-pip-version-check --no-input --progress-bar=off \
  --requirement "$xpk_folder/requirements.txt" || xpk_fail 'pip could not install them'

# Programs of the image, such as torchrun, start its own Python.
export PATH=$xpk_folder/bin:$PATH PYTHONPATH=${PYTHONPATH:+$PYTHONPATH:}$xpk_packages
exec "$BASH" -c -- "$2"
