# This file takes the place of base/settings.yaml. Repeat here what else you have set there.
paas:
  mode: warn
fsGroup:
  mode: warn
