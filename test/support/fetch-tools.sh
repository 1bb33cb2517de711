#!/usr/bin/env bash
# Puts etcd, kube-apiserver and kubectl into DIR/bin: from KUBEBUILDER_ASSETS if that is set,
# else from conda-forge, else from the official envtest archive.
set -euo pipefail
target=${1:?usage: fetch-tools.sh DIR}
sums=${ENVTEST_SUMS:-$(dirname "$0")/envtest.sha512}
programs=(etcd kube-apiserver kubectl)
packages=(kubernetes-server=1.34.3 kubernetes-client=1.34.3 etcd=3.4.16)

fail() { echo "fetch-tools: $*" >&2; exit 1; }
has_programs() { for program in "${programs[@]}"; do [ -x "$1/$program" ] || return 1; done; }
link_programs() {
  has_programs "$1" || fail "$1 must hold ${programs[*]}"
  mkdir -p "$target/bin"
  for program in "${programs[@]}" kube-controller-manager; do
    [ ! -x "$1/$program" ] || ln -sf "$(cd "$1" && pwd)/$program" "$target/bin/"
  done
}

from_conda() {
  local installer
  installer=$(command -v micromamba || command -v conda) || return 1
  echo "Installing ${packages[*]} from conda-forge" >&2
  "$installer" create --yes --prefix "$target/conda" --override-channels --channel conda-forge "${packages[@]}" >&2 ||
    { echo "conda-forge did not work out; trying the envtest archive" >&2; return 1; }
}

from_envtest() {
  local platform sum url archive=$target/envtest.tar.gz
  platform=$(uname -sm | tr 'A-Z ' 'a-z-' | sed 's/x86_64/amd64/; s/aarch64/arm64/')
  read -r sum url < <(grep -e "-$platform.tar.gz\$" "$sums") || fail "no envtest archive for $platform; set KUBEBUILDER_ASSETS"
  echo "Downloading $url" >&2
  mkdir -p "$target/envtest"
  curl --fail --location --progress-bar --output "$archive" "$url" ||
    fail "the download failed; install micromamba, or set KUBEBUILDER_ASSETS to a folder with ${programs[*]}"
  [ "$(openssl dgst -sha512 -r "$archive" | cut -d' ' -f1)" = "$sum" ] || { rm "$archive"; fail "$url does not match its SHA-512 sum"; }
  tar -xzf "$archive" -C "$target/envtest" --strip-components 2
  rm "$archive"
}

mkdir -p "$target"
target=$(cd "$target" && pwd)
if [ -n "${KUBEBUILDER_ASSETS:-}" ]; then
  link_programs "$KUBEBUILDER_ASSETS"
elif has_programs "$target/envtest"; then
  link_programs "$target/envtest"
elif has_programs "$target/conda/bin" || from_conda; then
  link_programs "$target/conda/bin"
else
  from_envtest
  link_programs "$target/envtest"
fi
