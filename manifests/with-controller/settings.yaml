# This file takes the place of base/settings.yaml, for the webhook and the controller. See docs/settings.md.
paas:
  mode: enforce
  maxNamespaces: 100
fsGroup:
  mode: enforce
