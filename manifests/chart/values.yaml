image:
  repository: paasgate
  tag: '' # the chart's appVersion if empty
  digest: '' # sha256:..., in place of the tag
  pullPolicy: IfNotPresent
imagePullSecrets: []

# Say what would happen, and deny or change nothing, not even while paasgate is down.
warn: false

# The settings file: see docs/settings.md. A change rolls the Pods.
settings:
  paas:
    mode: enforce
  fsGroup:
    mode: enforce

# While paasgate gives no answer, refuse the Pods that would start without their claim's group.
holdPods: true

# The API server calls the webhooks at paths that no Pod can guess: see docs/security.md.
secretPath:
  # What the paths are made from: openssl rand -hex 16. If empty, `helm install` makes them, and upgrades keep them.
  # `helm template`, which Argo CD uses, cannot read the cluster, and needs a seed.
  seed: ''
  # If false, the Pods answer at any path. Turn it off for the one upgrade before the paths change.
  required: true

# Without cert-manager: your CA's certificate, in PEM. You then make the Secret paasgate-tls, and with the controller
# paasgate-controller-tls.
caBundle: ''

# Answer only callers with a certificate from this CA, in PEM. Set up every API server first: see docs/security.md.
clientCA: ''

replicas: 2
# No CPU limit: throttling would add its pauses to the API server's requests.
resources:
  requests:
    cpu: 100m
    memory: 128Mi
  limits:
    memory: 512Mi
extraArgs: []
# For the webhook's container, such as a Secret for settings.fsGroup.dockerConfigFile, or NODE_EXTRA_CA_CERTS.
extraEnv: []
extraVolumes: []
extraVolumeMounts: []

# These hold for the webhook, the controller and the audit.
nodeSelector:
  kubernetes.io/os: linux
tolerations: []
affinity: {}

# These hold for the webhook and the controller. Writes wait for them, so tenants' Pods must not crowd them out.
priorityClassName: system-cluster-critical
podAnnotations: {}

networkPolicy:
  enabled: true
  # Who may reach the webhook's port, such as [{ipBlock: {cidr: 10.0.0.0/28}}] for the control plane. If empty, all may.
  webhookFrom: []
  metricsFrom:
    - namespaceSelector:
        matchLabels:
          metrics: enabled

# `paasgate controller`, for a cluster without opr-paas. Apply manifests/crds first.
controller:
  enabled: false
  # The only ClusterRoles that a Paas can grant. Add each that your PaasConfig's rolemappings name.
  bindableRoles: [admin, edit, view]
  replicas: 2
  resources:
    requests:
      cpu: 100m
      memory: 128Mi
    limits:
      memory: 512Mi
  extraArgs: []

# A ServiceMonitor and alerts for the Prometheus Operator, and a dashboard for Grafana.
monitoring:
  enabled: false
  labels: {} # what your Prometheus selects on, such as release: kube-prometheus-stack

# A scheduled `paasgate audit` that keeps a Report in each namespace. It needs the CRDs of openreports.io.
audit:
  enabled: false
  schedule: '@hourly'
  resources:
    requests:
      cpu: 100m
      memory: 128Mi
    limits:
      memory: 512Mi

# The suspended Job that restores Node ages, in the namespace paasgate-node-age: see docs/node-age-job.md.
nodeAge:
  enabled: false
  distro: kubeadm # or k3s, k3s-kine, rke2, talos
  dailySave: false
  extraArgs: []
