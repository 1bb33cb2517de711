// What the tenant reconciler needs of the one that makes ResourceQuotas.
import type { Informer } from '../../kube/informer.ts';

/** Namespaces that share one total. */
export interface QuotaPool {
  /** Undefined for the Paas's own pool. */
  capability: string | undefined;
  /** Quantities as the user wrote them. Empty means no limit. */
  total: Readonly<Record<string, string>>;
  /** Those that exist and carry the Paas's label, released ones too. Sorted. One that `isNew` was just created. */
  namespaces: readonly { name: string; terminating: boolean; isNew: boolean }[];
}

export interface QuotaState {
  /** Namespaces whose quota is in force, or that need none. */
  inForce: ReadonlySet<string>;
  pools: { capability?: string; total: Record<string, string>; used: Record<string, string> }[];
  /** One line for `kubectl get paas`, such as "limits.cpu: 12/40". */
  summary: string;
  /** A cause that the user must fix. */
  problem?: string;
}

export interface Quotas {
  /** Nothing is reconciled while one of them is behind. */
  readonly informers: readonly Pick<Informer<never>, 'isCurrent' | 'title'>[];
  /**
   * Called by the leader on every reconcile of the Paas, and never twice at once for it. The Paas's own pool is the
   * first. `pools` is undefined once the Paas is gone; its released namespaces may live on.
   */
  reconcile(paas: string, pools: readonly QuotaPool[] | undefined, signal: AbortSignal): Promise<QuotaState>;
  /** `handler` is told when a Paas should be reconciled again. */
  subscribe(handler: (paas: string, cause: 'drift' | 'usage') => void): void;
}
