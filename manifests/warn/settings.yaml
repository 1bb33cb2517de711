# For `paasgate audit --config`, while the cluster is in warn mode. The install does not read it.
paas:
  mode: warn
fsGroup:
  mode: warn
