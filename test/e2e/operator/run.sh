#!/usr/bin/env bash
# Runs a command where the operator can run as it does in its Pod. It needs Linux, with user namespaces.
#
#   run.sh COMMAND...
#
# The operator listens on every interface, so it gets a network with only loopback. Its leader election reads its
# namespace from a fixed path, so it gets a /var/run of its own.
set -euo pipefail

exec unshare --map-root-user --net --mount bash -euc '
  PATH=$PATH:/usr/sbin:/sbin ip link set lo up
  mount -t tmpfs none /var/run
  account=/var/run/secrets/kubernetes.io/serviceaccount
  mkdir -p $account
  printf paas-system > $account/namespace
  exec "$@"' run.sh "$@"
