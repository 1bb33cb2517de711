import { decidePod } from '../../../src/policy/fsgroup/policy.ts';
import { withDefaults } from '../../../src/policy/settings.ts';
import { inventoryOf } from '../../support/inventory.ts';
import { claim, csiDriver, persistentVolume, storageClass } from '../../support/objects.ts';

const NOW = Date.parse('2026-06-01T12:00:00Z');
export const minutesAgo = (minutes: number) => new Date(NOW - minutes * 60_000).toISOString();

/** A claim in the namespace `ns` and its volume, which was provisioned for it `age` minutes ago. */
export function bound(name: string, { age = 1, volume = {}, ...fields } = {}) {
  const provisioned = {
    creationTimestamp: minutesAgo(age),
    annotations: { 'pv.kubernetes.io/provisioned-by': 'file.test' },
  };
  const stored = claim(`ns/${name}`, { storageClassName: 'file', volumeName: `pv-${name}`, ...fields });
  Object.assign(stored.metadata, { uid: `uid-${name}`, creationTimestamp: minutesAgo(age) });
  const claimRef = { namespace: 'ns', name, uid: `uid-${name}` };
  return [stored, persistentVolume(`pv-${name}`, { driver: 'file.test', metadata: provisioned, claimRef, ...volume })];
}

/** Every test's cluster has these. */
const STANDING = [
  csiDriver('file.test', 'File'),
  csiDriver('none.test', 'None'),
  csiDriver('rwo.test', 'ReadWriteOnceWithFSType'),
  storageClass('file', 'file.test'),
  storageClass('none', 'none.test'),
  claim('ns/fresh', { storageClassName: 'file' }),
  claim('ns/share', { storageClassName: 'none' }),
  ...bound('old', { age: 60 }),
  ...bound('numbered', { age: 60, group: 3000 }),
];

export function decide(pod, objects: object[] = [], fsGroup = {}) {
  const facts = inventoryOf(...STANDING, ...objects.flat());
  return decidePod(pod, { namespace: 'ns', facts, settings: withDefaults({ fsGroup }).fsGroup, now: NOW });
}
