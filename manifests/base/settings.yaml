# Every setting is optional. A mode is enforce, warn or off.
paas:
  mode: enforce
fsGroup:
  mode: enforce
