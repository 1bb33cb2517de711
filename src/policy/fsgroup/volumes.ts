// Follows each of a Pod's volumes to the storage behind it.
import type { V1Pod, V1PodSpec, V1Volume } from '@kubernetes/client-node';
import { validName } from '../../common/names.ts';
import { type Binding, bindingOf, classOf } from './binding.ts';
import { ephemeralClaimName } from './claim-user.ts';
import { type Container, type Mount, readContainers } from './containers.ts';
import type { ImageUser } from './images.ts';
import { READ_ONLY } from './kubelet.ts';
import type { InjectLabel } from './label.ts';
import { HANDS_OFF } from './markers.ts';
import { type Claim, readClaim, type VolumeFacts } from './model.ts';
import { type Reach, reachOfClaim, reachOfSource, type StorageContext } from './reach.ts';
import { groupOf } from './record.ts';
import { sourceOf } from './sources.ts';

export interface Context extends StorageContext {
  namespace: string;
  /** Without it, no image's user is known. */
  imageUser?: (image: string) => ImageUser;
  /** For a template: by name, the claims that its StatefulSet will make if they do not exist. */
  plannedClaims?: ReadonlyMap<string, Claim>;
  /** For a template: admission will mount a service account token in each container. */
  getsToken?: boolean;
}

/** A Pod with its volumes looked up: what each row of the decision table sees. */
export interface PodContext extends Context {
  pod: V1Pod;
  spec: V1PodSpec;
  label: InjectLabel;
  containers: Container[];
  mounts: Map<string, Mount[]>;
  volumes: DataVolume[];
  /** The volumes that fsGroup would or might reach. */
  affected: DataVolume[];
}

interface MountedVolume {
  name: string;
  index: number;
  mounts: readonly Mount[];
  /** What to call it in a message. */
  label: string;
  reach: Reach;
  /** The group of its claim: a number, `none`, or a typo. */
  group: string | undefined;
}

export interface ClaimVolume extends MountedVolume {
  kind: 'claim';
  claim: Claim;
  binding: Binding;
}

interface EphemeralVolume extends Omit<ClaimVolume, 'kind'> {
  /** Its `claim` is the one that will be made from the template. */
  kind: 'ephemeral';
}

/** A mounted volume that holds data. */
export type DataVolume =
  ClaimVolume | EphemeralVolume | (MountedVolume & ({ kind: 'missing-claim' } | { kind: 'inline' }));

export function podContextOf(pod: V1Pod, label: InjectLabel, context: Context): PodContext {
  const { namespace, facts, settings, getsToken } = context;
  const spec = pod.spec ?? ({} as V1PodSpec);
  const { containers, mounts } = readContainers(spec);
  // The Pod is not validated yet. Volumes of one name would each bring all of that name's mounts.
  const byName = new Map<string, DataVolume>();
  spec.volumes?.forEach((source, index) => {
    const own = mounts.get(source.name);
    const volume = own && !byName.has(source.name) && follow(source, index, own, pod, context);
    if (volume) byName.set(source.name, volume);
  });
  const volumes = [...byName.values()];
  const affected = volumes.filter(isAffected);
  // A Pod whose claim has a group never waits for a registry.
  const imageUser = affected.every(lacksGroup) ? context.imageUser : undefined;
  return { namespace, facts, settings, imageUser, getsToken, pod, spec, label, containers, mounts, volumes, affected };
}

export function isAffected({ reach, kind }: DataVolume): boolean {
  return reach.action !== 'ignore' && kind !== 'missing-claim';
}

export function isClaimVolume(volume: DataVolume): volume is ClaimVolume {
  return volume.kind === 'claim';
}

export function lacksGroup({ group }: DataVolume): boolean {
  return group === undefined;
}

/** An admin has the last word. */
export function effectiveGroupOf(claim: Claim, facts: VolumeFacts): string | undefined {
  return classOf(claim, facts)?.isHandsOff ? HANDS_OFF : groupOf(claim, facts);
}

export function claimLabel(name: string): string {
  return `claim ${validName(name)}`;
}

function follow(
  source: V1Volume,
  index: number,
  mounts: Mount[],
  pod: V1Pod,
  context: Context,
): DataVolume | undefined {
  const { namespace, facts } = context;
  const { name, persistentVolumeClaim: reference, ephemeral } = source;
  const label = reference ? claimLabel(reference.claimName) : `volume ${validName(name)}`;
  const withClaim = (kind: 'claim' | 'ephemeral', claim: Claim): DataVolume => {
    const binding = bindingOf(claim, facts);
    const reach = reference?.readOnly ? READ_ONLY : reachOfClaim(claim, binding, context);
    return { kind, name, index, mounts, label, reach, group: effectiveGroupOf(claim, facts), claim, binding };
  };
  const withoutClaim = (kind: 'missing-claim' | 'inline', reach: Reach): DataVolume => {
    return { kind, name, index, mounts, label, reach, group: undefined };
  };

  if (reference) {
    const claim = facts.claim(namespace, reference.claimName) ?? context.plannedClaims?.get(reference.claimName);
    if (claim) return withClaim('claim', claim);
    const absent = [{ kind: 'claims', description: label } as const];
    return withoutClaim('missing-claim', { action: 'maybe', reason: 'its claim does not exist', absent });
  }
  if (ephemeral) {
    const { metadata: { labels, annotations } = {}, spec } = ephemeral.volumeClaimTemplate ?? {};
    const metadata = { name: ephemeralClaimName(pod.metadata?.name ?? '', name), namespace, labels, annotations };
    return withClaim('ephemeral', readClaim({ metadata, spec }));
  }
  const inline = sourceOf(source);
  return (
    inline && withoutClaim('inline', inline.readOnly ? READ_ONLY : reachOfSource(inline.source, 'inline', context))
  );
}
