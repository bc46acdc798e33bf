# shellcheck shell=bash
# Gets the programs that a local cluster and the test lab run. Source it from bash.

# shellcheck source=scripts/lib/setup.sh
source "$(dirname "${BASH_SOURCE[0]}")/setup.sh"

# xpk looks here for what is not on PATH.
tools=${XDG_DATA_HOME:-$HOME/.local/share}/xpk/tools/bin

kubernetes_version=v1.34.3
etcd_version=v3.4.37
# A mirror can stand in for either.
kubernetes_releases=${XPK_KUBERNETES_RELEASES:-https://dl.k8s.io/release}
etcd_releases=${XPK_ETCD_RELEASES:-https://github.com/etcd-io/etcd/releases/download}

# Prints those that are neither on PATH nor in the tools folder.
missing_kubernetes() {
  local program
  for program in etcd kube-apiserver kube-controller-manager kube-scheduler kubectl; do
    have "$program" || [[ -x $tools/$program ]] || echo "$program"
  done
}

fetch() { curl --fail --silent --show-error --location --connect-timeout 20 "$@"; }

# fetch_verified URL SHA256 FILE
fetch_verified() {
  fetch --output "$3" "$1" || return
  [[ $(sha256sum <"$3") == "$2  -" ]] && return
  echo "$1 does not have its published SHA-256, so it is not installed." >&2
  return 1
}

# download_program PROGRAM FOLDER: leaves FOLDER/PROGRAM.
download_program() {
  local program=$1 folder=$2 architecture url sum
  architecture=$(uname -m | sed 's/x86_64/amd64/; s/aarch64/arm64/')
  if [[ $program == etcd ]]; then
    local name=etcd-$etcd_version-linux-$architecture
    url=$etcd_releases/$etcd_version
    sum=$(fetch "$url/SHA256SUMS" | grep " $name.tar.gz$") &&
      fetch_verified "$url/$name.tar.gz" "${sum%% *}" "$folder/etcd.tar.gz" &&
      tar -xzf "$folder/etcd.tar.gz" -C "$folder" --no-same-owner --strip-components=1 "$name/etcd"
  else
    url=$kubernetes_releases/$kubernetes_version/bin/linux/$architecture/$program
    sum=$(fetch "$url.sha256") && fetch_verified "$url" "${sum%% *}" "$folder/$program"
  fi
}

# download_programs PROGRAM...: each reaches the tools folder whole and verified, or not at all.
download_programs() (
  have curl || install_packages curl ca-certificates || exit
  say "Downloading from their makers' releases into $tools: $*"
  scratch=$(mktemp -d "$tools/.download-XXXXXX") || exit
  trap 'rm -rf "$scratch"' EXIT
  for program; do
    download_program "$program" "$scratch" && chmod +x "$scratch/$program" &&
      mv -f "$scratch/$program" "$tools/" || exit
  done
)

# Puts what is missing in the tools folder. Fails if something still is.
provide_kubernetes() {
  local program missing
  mapfile -t missing < <(missing_kubernetes)
  ((${#missing[@]})) || return 0
  mkdir -p "$tools" || return
  if install_from_conda kubernetes kube-apiserver kubernetes-server kubernetes-client etcd crane; then
    for program in "${missing[@]}"; do ln -sf "$cache/kubernetes/bin/$program" "$tools/"; done
  else
    download_programs "${missing[@]}"
  fi
  [[ -z $(missing_kubernetes) ]]
}

# Puts all that the lab runs on PATH, as far as it can be had.
provide_lab() {
  provide_kubernetes || say "Could not get: $(missing_kubernetes | xargs)"
  PATH=$cache/kubernetes/bin:$PATH:$tools
  # This one comes first, because an older gcloud lacks flags that xpk uses.
  if install_from_conda gcloud gcloud google-cloud-sdk; then
    PATH=$cache/gcloud/bin:$PATH
  fi
}
