#!/usr/bin/env bash
# Gives the sandbox a network that leads nowhere, and keeps kubelet from the kernel's settings.
set -euo pipefail
[ $PPID = 1 ] && [ -n "${PAASGATE_SANDBOX:-}" ] || { echo "start this through run.sh" >&2; exit 2; }

# Only /proc/sys/net stays writable: it belongs to the new network namespace.
mount --bind /proc/sys /proc/sys
mount --bind /proc/sys/net /proc/sys/net
mount -o remount,bind,ro /proc/sys

# kubelet sets these unless it finds them so, and exits if it cannot. Show it plain files.
for setting in vm/overcommit_memory=1 vm/panic_on_oom=0 kernel/panic=10 kernel/panic_on_oops=1 \
  kernel/keys/root_maxkeys=1000000 kernel/keys/root_maxbytes=25000000; do
  file=$(mktemp)
  echo "${setting#*=}" > "$file"
  mount --bind "$file" "/proc/sys/${setting%=*}"
done

# Mounted anew, /sys shows the sandbox's network devices, and each cgroup hierarchy starts at the sandbox's cgroup.
cgroup_type=$(stat --file-system --format=%T /sys/fs/cgroup)
umount --recursive /sys/fs/cgroup
mount -t sysfs sysfs /sys
mount -o remount,bind,ro /sys
if [ "$cgroup_type" = cgroup2fs ]; then
  mount -t cgroup2 cgroup2 /sys/fs/cgroup
  # The top must be empty before it can hand controllers down to containers. Only two processes are in it.
  mkdir /sys/fs/cgroup/node
  for process in 1 $$; do echo $process > /sys/fs/cgroup/node/cgroup.procs; done
  sed -E 's/[a-z_]+/+&/g' /sys/fs/cgroup/cgroup.controllers > /sys/fs/cgroup/cgroup.subtree_control
else
  mount -t tmpfs -o mode=755 tmpfs /sys/fs/cgroup
  for controllers in $(cut -d: -f2 /proc/self/cgroup); do
    folder=/sys/fs/cgroup/${controllers#name=}
    mkdir "$folder"
    mount -t cgroup -o "${controllers/#name=/none,name=}" cgroup "$folder"
  done
fi
# kubelet wants shared mounts. unshare has already cut their ties to the machine's.
mount --make-rshared /

hostname node1
: > /etc/resolv.conf
ip link set lo up
ip link add node0 up type bridge
ip address add 10.99.0.1/24 dev node0
# A Service's address needs some route before kube-proxy's rules can rewrite it.
ip route add default dev node0

exec "$@"
