// Follows each of a Pod's volumes to the storage behind it.
import type { V1PodSpec, V1Volume } from '@kubernetes/client-node';
import { validName } from '../../common/names.ts';
import { type Binding, bindingOf, classOf, whyNotNew, whyNotProvisionedEmpty } from './binding.ts';
import type { Mount } from './containers.ts';
import { type CsiMount, kubeletAction, type Prediction, RAW_BLOCK, READ_ONLY } from './kubelet.ts';
import { type Claim, type PersistentVolume, readClaim, type VolumeFacts } from './model.ts';
import type { FsGroupSettings } from './settings.ts';
import { type Source, sourceOf } from './sources.ts';

export interface Context {
  namespace: string;
  facts: VolumeFacts;
  settings: FsGroupSettings;
  /** In milliseconds since 1970. */
  now: number;
}

interface Reach extends Prediction {
  isCsi?: boolean;
}

/** A mounted volume that holds data. */
export interface DataVolume {
  name: string;
  index: number;
  mounts: readonly Mount[];
  /** What kubelet will do with an fsGroup. */
  reach: Reach;
  kind: 'claim' | 'missing-claim' | 'ephemeral' | 'inline';
  /** For `ephemeral`, the template. */
  claim?: Claim;
  binding?: Binding;
  /** What to call it in a message. */
  label: string;
}

type Storage = Omit<DataVolume, 'name' | 'index' | 'mounts'>;

export function dataVolumesOf(spec: V1PodSpec, mountsByName: Map<string, Mount[]>, context: Context): DataVolume[] {
  const volumes: DataVolume[] = [];
  // The Pod is not validated yet. Volumes of one name would each bring all of that name's mounts.
  const taken = new Set<string>();
  spec.volumes?.forEach((volume, index) => {
    const mounts = mountsByName.get(volume.name);
    const storage = mounts && !taken.has(volume.name) && follow(volume, context);
    if (!storage) return;
    taken.add(volume.name);
    volumes.push({ name: volume.name, index, mounts, ...storage });
  });
  return volumes;
}

export function isAffected({ reach, kind }: DataVolume): boolean {
  return reach.action !== 'ignore' && kind !== 'missing-claim';
}

/** Why a walk could damage something; undefined if the volume is fresh. */
export function whyNotFresh(
  { kind, claim, binding }: DataVolume,
  { facts, settings, now }: Context,
): string | undefined {
  if (!claim || !binding) return 'an inline volume may name existing storage';
  const cause = whyNotProvisionedEmpty(claim, facts, settings) ?? whyNotNew(claim, binding, now);
  // A template's claim is made after its Pod, so no other Pod has had it.
  if (cause !== undefined || kind === 'ephemeral') return cause;
  const users = facts.podsMounting(claim);
  if (users.length === 0 && binding.volume && claim.wasScheduled) return 'a Pod that is gone has had it';
  const user = users.find(({ injectedGroup }) => injectedGroup === undefined);
  return user && `Pod ${user.name} already mounts it`;
}

function follow(volume: V1Volume, context: Context): Storage | undefined {
  const { namespace, facts } = context;
  if (volume.persistentVolumeClaim) {
    const { claimName, readOnly } = volume.persistentVolumeClaim;
    const label = `claim ${validName(claimName)}`;
    const claim = facts.claim(namespace, claimName);
    if (!claim) return { kind: 'missing-claim', label, reach: { action: 'maybe', reason: 'its claim does not exist' } };
    const binding = bindingOf(claim, facts);
    return {
      kind: 'claim',
      label,
      claim,
      binding,
      reach: readOnly ? READ_ONLY : reachOfClaim(claim, binding, context),
    };
  }
  if (volume.ephemeral) {
    const claim = readClaim(volume.ephemeral.volumeClaimTemplate ?? {});
    const binding = bindingOf(claim, facts);
    const reach = reachOfClaim(claim, binding, context);
    return { kind: 'ephemeral', label: `volume ${validName(volume.name)}`, claim, binding, reach };
  }
  const inline = sourceOf(volume);
  if (!inline) return undefined;
  const reach = inline.readOnly ? READ_ONLY : reachOfSource(inline.source, 'inline', context);
  return { kind: 'inline', label: `volume ${validName(volume.name)}`, reach };
}

const UNKNOWN_VOLUME: Reach = { action: 'maybe', reason: 'the PersistentVolume that it will get is not known yet' };

function reachOfClaim(claim: Claim, { volume, candidates }: Binding, context: Context): Reach {
  if (volume) return reachOfVolume(volume, context);
  if (claim.volumeName) return UNKNOWN_VOLUME;
  const outcomes = candidates.map((candidate) => reachOfVolume(candidate, context));
  if (outcomes.length === 0 || classOf(claim, context.facts)?.driver) outcomes.push(reachOfClass(claim, context));
  return outcomes.reduce((worst, next) => (worst.action === 'ignore' ? next : worst));
}

function reachOfVolume({ isBlock, source, accessModes }: PersistentVolume, context: Context): Reach {
  if (isBlock) return RAW_BLOCK;
  return source ? reachOfSource(source, accessModes, context) : { action: 'maybe', reason: 'its type is not known' };
}

function reachOfClass(claim: Claim, context: Context): Reach {
  if (claim.isBlock) return RAW_BLOCK;
  const { driver, hasFsType } = classOf(claim, context.facts) ?? {};
  if (driver === undefined) return UNKNOWN_VOLUME;
  // A data source shows that the provisioner is a CSI driver.
  const mayNotBeCsi = !hasFsType && claim.filledBy !== 'a data source';
  if (mayNotBeCsi && !context.facts.csiDriver(driver) && !context.settings.mountGroupDrivers.includes(driver)) {
    return { action: 'ignore', reason: `provisioner ${driver} has no CSIDriver object and no fstype` };
  }
  return reachOfCsi(driver, hasFsType ? 'set' : 'unknown', claim.accessModes, context);
}

function reachOfSource(source: Source, accessModes: CsiMount['accessModes'], context: Context): Reach {
  if (source.type === 'csi') return reachOfCsi(source.driver, source.hasFsType ? 'set' : 'unset', accessModes, context);
  if (source.walked === 'maybe') return { action: 'maybe', reason: `kubelet may walk ${source.plugin} volumes` };
  return source.walked
    ? { action: 'walk', reason: `kubelet walks ${source.plugin} volumes` }
    : { action: 'ignore', reason: `kubelet leaves ${source.plugin} volumes alone` };
}

function reachOfCsi(
  driver: string,
  fsType: CsiMount['fsType'],
  accessModes: CsiMount['accessModes'],
  { facts, settings }: Context,
): Reach {
  const object = facts.csiDriver(driver);
  const policy = object && (object.policy ?? 'ReadWriteOnceWithFSType');
  const takesMountGroup = settings.mountGroupDrivers.includes(driver);
  const { action, reason } = kubeletAction(
    { policy, fsType, accessModes, takesMountGroup },
    `driver ${validName(driver)}`,
  );
  return { action, reason, isCsi: true };
}
