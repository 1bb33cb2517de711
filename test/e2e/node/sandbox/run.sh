#!/usr/bin/env bash
# Runs a command as root on what looks like a machine of its own, with the test's images built and ready.
#
#   run.sh COMMAND...
#
# run.sh makes the cgroups, files.sh hides the machine's files, and kernel.sh its network and its settings.
# All state is in memory, in namespaces that end with their first process. Only the cgroups need removing.
set -euo pipefail
cd "$(dirname "$0")/../../../.."

refuse() { echo "test-node: $*" >&2; exit 2; }
[ "$(id -u)" = 0 ] || refuse "this needs root, to run kubelet"
PATH=$(dirname "$(realpath .tools/bin/kube-apiserver)"):$PATH:/usr/sbin:/sbin
for program in kubelet kube-proxy kube-controller-manager kube-scheduler kubeadm; do
  command -v $program > /dev/null || refuse "$program must be beside kube-apiserver, as conda-forge installs it"
done
for program in buildah busybox containerd docker-registry ip iptables runc /usr/lib/cni/bridge; do
  command -v $program > /dev/null || refuse "$program is missing; .ci/run lists the Debian packages"
done

cgroups=()
sandbox=
clean_up() {
  [ -z "$sandbox" ] || kill -KILL "$sandbox" 2> /dev/null || true
  for cgroup in "${cgroups[@]}"; do
    # A cgroup is busy until the kernel has ended its last process.
    for _ in {1..300}; do find "$cgroup" -depth -type d -delete 2> /dev/null && break || sleep 0.1; done
    [ ! -d "$cgroup" ] || { echo "test-node: could not remove $cgroup" >&2; exit 1; }
  done
}
trap clean_up EXIT
trap 'exit 130' HUP INT TERM

make_cgroup() {
  mkdir "$1/paasgate-$$"
  cgroups+=("$1/paasgate-$$")
}

# Below the caller's own cgroups, so that the caller's limits still hold.
make_v1_cgroups() {
  while IFS=: read -r _ controllers path; do
    hierarchy=${controllers#name=}
    parent=/sys/fs/cgroup/${hierarchy:-unified}${path%/}
    [ -d "$parent" ] || continue
    make_cgroup "$parent"
    if [ "$hierarchy" = cpuset ]; then
      for file in cpuset.cpus cpuset.mems; do cat "$parent/$file" > "$parent/paasgate-$$/$file"; done
    fi
  done < /proc/self/cgroup
}

# A cgroup with processes cannot hand controllers down, so this goes below the nearest ancestor that does.
make_v2_cgroup() {
  parent=/sys/fs/cgroup$(sed -n 's/^0:://p' /proc/self/cgroup)
  parent=${parent%/}
  until [ "$(grep -owE 'cpu|memory|pids' "$parent/cgroup.subtree_control" | wc -l)" = 3 ]; do
    [ "$parent" != /sys/fs/cgroup ] ||
      refuse "no cgroup hands down cpu, memory and pids; run: echo +cpu +memory +pids > $parent/cgroup.subtree_control"
    parent=${parent%/*}
  done
  make_cgroup "$parent"
}

if [ -f /sys/fs/cgroup/cgroup.controllers ]; then make_v2_cgroup; else make_v1_cgroups; fi

SANDBOX_CGROUPS=${cgroups[*]} unshare --mount --pid --uts --ipc --fork --kill-child --mount-proc \
  test/e2e/node/sandbox/files.sh "$@" &
sandbox=$!
status=0
wait "$sandbox" || status=$?
sandbox=
exit $status
