#!/usr/bin/env bash
# Leaves the test's images in DIR as archives, with no registry: busybox, and paasgate from the real Dockerfile.
# The Dockerfile's two base images are put together from Node 24 and this machine's libraries.
set -euo pipefail
out=${1:?usage: images.sh DIR}
node=$(realpath .tools/node24)
mkdir -p "$out"
export BUILDAH_ISOLATION=chroot

# begin NAME BASE prints the folder that holds the new image's files. finish NAME CONFIG_FLAGS... commits it.
begin() { buildah from --name "$1" "$2" > /dev/null && buildah mount "$1"; }
finish() { buildah config "${@:2}" "$1" && buildah commit --quiet "$1" "localhost/$1" > /dev/null; }
add_busybox() {
  install -D "$(command -v busybox)" "$1/bin/busybox"
  chroot "$1" /bin/busybox --install -s /bin
  install -d -m 1777 "$1/tmp"
}
save() { buildah push --quiet "$1" "docker-archive:$out/$2.tar:$1"; }

add_busybox "$(begin busybox scratch)"
finish busybox --env PATH=/bin --cmd 'sleep 2147483647'
save localhost/busybox:latest busybox

# Node and its libraries and no more, not even a shell.
files=$(begin runtime scratch)
for file in "$node/bin/node" $(ldd "$node/bin/node" | grep -o '/[^ ]*'); do
  install -D "$file" "$files${file/#"$node"//usr/local}"
done
finish runtime --env PATH=/usr/local/bin:/bin

files=$(begin build localhost/runtime)
add_busybox "$files"
install -d "$files/usr/bin"
ln -s /bin/env "$files/usr/bin/env"
cp -a "$node/bin/npm" "$files/usr/local/bin/"
cp -a "$node/lib/node_modules" "$files/usr/local/lib/"
# npm works as on this machine: the same registry and CAs, and a throw-away view of its cache.
install -D /etc/ssl/certs/ca-certificates.crt "$files/etc/ca.crt"
finish build --env NODE_EXTRA_CA_CERTS=/etc/ca.crt --env "npm_config_registry=$(npm config get registry)" \
  --env npm_config_cache=/cache --env npm_config_prefer_offline=true
flags="--pull-never --build-arg BUILD_IMAGE=localhost/build --build-arg RUNTIME_IMAGE=localhost/runtime"
cache=$(npm config get cache)/_cacache
[ ! -d "$cache" ] || flags+=" --volume $cache:/cache/_cacache:O"

make --no-print-directory image CONTAINER_TOOL=buildah IMAGE_FLAGS="$flags --iidfile $out/paasgate.id" > "$out/build.log" 2>&1 ||
  { cat "$out/build.log" >&2; exit 1; }
# buildah puts a name without a registry under localhost, and kubelet under docker.io.
name=$(buildah images --format '{{.Name}}:{{.Tag}}' "$(cat "$out/paasgate.id")")
buildah push --quiet "$name" "docker-archive:$out/paasgate.tar:docker.io/library/${name#localhost/}"

# The first release, to upgrade from. A shallow clone or an archive does not have it.
first_release=dbe0464
if git cat-file -e "$first_release^{commit}" 2> /dev/null; then
  mkdir "$out/0.1.0"
  git archive $first_release | tar -x -C "$out/0.1.0"
  make --directory "$out/0.1.0" image CONTAINER_TOOL=buildah IMAGE=localhost/released:0.1.0 IMAGE_FLAGS="$flags" > "$out/build.log" 2>&1 ||
    { cat "$out/build.log" >&2; exit 1; }
  save localhost/released:0.1.0 released
fi
