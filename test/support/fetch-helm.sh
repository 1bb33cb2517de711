#!/usr/bin/env bash
# Puts helm into DIR/bin: from conda-forge, else the one on the PATH.
set -euo pipefail
target=${1:?usage: fetch-helm.sh DIR}
mkdir -p "$target/bin"
target=$(cd "$target" && pwd)
[ ! -x "$target/bin/helm" ] || exit 0

helm=$target/helm/bin/helm
if [ ! -x "$helm" ] && installer=$(command -v micromamba || command -v conda); then
  "$installer" create --yes --prefix "$target/helm" --override-channels --channel conda-forge kubernetes-helm=4.2.0 >&2 || true
fi
[ -x "$helm" ] || helm=$(command -v helm) ||
  { echo "fetch-helm: the chart's tests need Helm 3.17 or later; install it, or micromamba" >&2; exit 1; }
ln -sf "$helm" "$target/bin/helm"
