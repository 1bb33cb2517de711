// The policies take "not found" for "does not exist". With part of the facts, these say when that may be wrong.
import type { V1Pod } from '@kubernetes/client-node';
import { quote } from '../common/text.ts';
import { type Binding, classOf } from '../policy/fsgroup/binding.ts';
import { READ_ONLY } from '../policy/fsgroup/kubelet.ts';
import type { Claim } from '../policy/fsgroup/model.ts';
import { type Source, sourceOf } from '../policy/fsgroup/sources.ts';
import type { Context, DataVolume } from '../policy/fsgroup/volumes.ts';
import { prefixesOf } from '../policy/tenancy/naming.ts';
import type { Coverage } from './coverage.ts';

/** Whether every object that could claim the namespace has been read. */
export function seesAllClaimsOn(namespace: string, coverage: Coverage): boolean {
  return coverage.sees('paasNs') && prefixesOf(namespace).every((paas) => coverage.sees('paas', paas));
}

/** The object that it would take to tell what kubelet does with this volume; undefined if none is lacking. */
export function lackingFor(volume: DataVolume, pod: V1Pod, context: Context, coverage: Coverage): string | undefined {
  const { claim, binding, kind, label, reach, index } = volume;
  if (kind === 'missing-claim') return coverage.sees('claims', context.namespace) ? undefined : label;
  if (reach === READ_ONLY || claim?.isBlock) return undefined;
  if (!claim) return lackingDriver([driverOf(sourceOf(pod.spec?.volumes?.[index] ?? {})?.source)], context, coverage);
  if (binding?.volume) return lackingDriver([driverOf(binding.volume.source)], context, coverage);
  if (claim.volumeName) return coverage.sees('volumes') ? undefined : `PersistentVolume ${quote(claim.volumeName)}`;
  return lackingForUnbound(claim, binding, context, coverage);
}

function lackingForUnbound(
  claim: Claim,
  binding: Binding | undefined,
  context: Context,
  coverage: Coverage,
): string | undefined {
  const { className } = claim;
  const candidates = binding?.candidates ?? [];
  const storageClass = classOf(claim, context.facts);
  if (candidates.length === 0) {
    if (!storageClass && className !== '' && !coverage.sees('storageClasses')) {
      return className === undefined ? 'the default StorageClass' : `StorageClass ${quote(className)}`;
    }
    if (!storageClass?.driver && !coverage.sees('volumes')) return 'the PersistentVolume that it will bind';
  }
  return lackingDriver([storageClass?.driver, ...candidates.map(({ source }) => driverOf(source))], context, coverage);
}

function driverOf(source: Source | undefined): string | undefined {
  return source?.type === 'csi' ? source.driver : undefined;
}

function lackingDriver(
  drivers: (string | undefined)[],
  { facts, settings }: Context,
  coverage: Coverage,
): string | undefined {
  if (coverage.sees('csiDrivers')) return undefined;
  const name = drivers.find(
    (driver) => driver && !facts.csiDriver(driver) && !settings.mountGroupDrivers.includes(driver),
  );
  return name && `CSIDriver ${quote(name)}`;
}
