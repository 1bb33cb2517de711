import { Inventory } from '../../../src/cache/inventory.ts';
import { NOT_ASKED } from '../../../src/policy/fsgroup/images.ts';
import { decidePod } from '../../../src/policy/fsgroup/policy.ts';
import { withoutEarlierGroup } from '../../../src/policy/fsgroup/reinvocation.ts';
import { firstGroupClaims } from '../../../src/policy/fsgroup/result.ts';
import { withDefaults } from '../../../src/policy/settings.ts';
import { eventsFor } from '../../../src/webhook/pod-events.ts';
import { patchFor } from '../../../src/webhook/pod-patch.ts';
import { add } from '../../support/inventory.ts';
import { claim, csiDriver, persistentVolume, storageClass } from '../../support/objects.ts';

/** A claim in the namespace `ns`, and the volume that was provisioned for it. `watched` says whether paasgate saw that. */
export function bound(name: string, { watched = true, volume = {}, ...fields } = {}) {
  const uid = `uid-${name}`;
  const metadata = { annotations: { 'pv.kubernetes.io/provisioned-by': 'file.test' } };
  const stored = claim(`ns/${name}`, { storageClassName: 'file', volumeName: `pvc-${uid}`, ...fields });
  stored.metadata.uid = uid;
  const claimRef = { namespace: 'ns', name, uid };
  return [
    { ...stored, watched },
    persistentVolume(`pvc-${uid}`, { driver: 'file.test', metadata, claimRef, ...volume }),
  ];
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
  ...bound('old', { watched: false }),
  ...bound('annotated', { watched: false, group: 3000 }),
];

/** The policy's result, with the patch and the Events that the webhook makes of it. `users` is by image. */
export function decide(pod, objects: object[] = [], fsGroup = {}, users: Record<string, string> = {}) {
  const facts = new Inventory();
  const claimsWatch = { isCurrent: true };
  facts.histories.follow(claimsWatch, { onList() {} });
  for (const object of [...STANDING, ...objects.flat()]) {
    claimsWatch.isCurrent = object.watched ?? true;
    add(facts, { ...object, metadata: { uid: `uid-${object.metadata.name}`, ...object.metadata } });
  }
  const settings = withDefaults({ fsGroup }).fsGroup;
  const asked = new Set<string>();
  const imageUser = (image: string) => {
    asked.add(image);
    return image in users ? { user: users[image] } : NOT_ASKED;
  };
  const result = decidePod(withoutEarlierGroup(pod), { namespace: 'ns', facts, settings, imageUser });
  const replaced = (result.grants ?? []).filter(({ replaces }) => replaces !== undefined);
  return {
    ...result,
    /** The images that it would look up. */
    asked: [...asked],
    warnings: result.findings,
    patch: settings.mode === 'enforce' ? patchFor(pod, result) : [],
    events: eventsFor(result.findings, pod, 'ns'),
    /** The claims whose annotation will change once the Pod is stored. */
    records: [...new Set([...firstGroupClaims(result), ...replaced].map(({ uid }) => uid.replace('uid-', '')))].map(
      (name) => `${name}=${result.group ?? pod.spec.securityContext.fsGroup}`,
    ),
  };
}
