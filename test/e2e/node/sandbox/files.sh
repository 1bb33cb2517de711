#!/usr/bin/env bash
# The sandbox's first process. Joins its cgroups, and puts the folders that a node writes to in memory.
set -euo pipefail
[ $$ = 1 ] || { echo "start this through run.sh" >&2; exit 2; }

for cgroup in $SANDBOX_CGROUPS; do echo $$ > "$cgroup/cgroup.procs"; done

# resolv.conf may be a link into /run.
resolver=$(cat /etc/resolv.conf)
for folder in /run /var/lib /var/log /var/tmp; do mount --no-mtab -t tmpfs -o mode=755 tmpfs $folder; done
cp -a /etc /run/etc
rm -rf /run/etc/{cni,containerd,kubernetes,resolv.conf}
echo "$resolver" > /run/etc/resolv.conf
mount --bind /run/etc /etc
export TMPDIR=/var/tmp PAASGATE_SANDBOX=/var/lib/sandbox

# The Dockerfile's `npm ci` may need the network, so this comes before the sandbox loses it.
test/e2e/node/sandbox/images.sh "$PAASGATE_SANDBOX"

# No exec: the first process must stay, to reap what the container runtime leaves it.
unshare --net --cgroup test/e2e/node/sandbox/kernel.sh "$@"
exit
