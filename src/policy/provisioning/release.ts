// What becomes of a namespace that nothing asks for.
//
// That a Paas or PaasNS is absent does not show that somebody deleted it: its CRD may have been reinstalled, or a
// restore may not have reached it yet. Both give new UIDs, to the CRD or to the namespace. So each namespace carries a
// stamp of the UIDs under which its Paas was last seen, and an absence counts as a deletion only while they still hold.

/**
 * - `deleting`: it is about to go.
 * - `claims`: it holds a PersistentVolumeClaim or a VolumeSnapshot, and goes once it holds none.
 * - `orphaned`: nobody is known to have deleted its request, so it stays until an admin deletes it.
 */
export type Release = 'deleting' | 'claims' | 'orphaned';

interface Stamp {
  paas: string;
  /** The UIDs of the CRDs of Paas and PaasNS. */
  crds: string;
  /** Empty in the request that creates the namespace. Nobody gets access before it is filled in. */
  namespaceUid: string;
}

export function formatStamp({ paas, crds, namespaceUid }: Stamp): string {
  return `${paas}/${crds}/${namespaceUid}`;
}

export function stampHolds(stored: string | undefined, now: Stamp): boolean {
  return stored === formatStamp(now) || stored === formatStamp({ ...now, namespaceUid: '' });
}

interface NamespaceState {
  isRequested: boolean;
  /** It was requested under the stamp that holds now, and that request has been deleted. */
  wasWithdrawn: boolean;
  hasData: boolean;
}

export function releaseOf({ isRequested, wasWithdrawn, hasData }: NamespaceState): Release | undefined {
  if (isRequested) return undefined;
  if (!wasWithdrawn) return 'orphaned';
  return hasData ? 'claims' : 'deleting';
}
