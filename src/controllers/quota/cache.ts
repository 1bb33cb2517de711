import type { Logger } from 'pino';
import type { Client } from '../../kube/client.ts';
import { Informer } from '../../kube/informer.ts';
import { keyOf } from '../../kube/store.ts';
import type { PoolId } from '../../policy/quota/markers.ts';
import type { Pool } from '../../policy/quota/pool.ts';
import { MutationCache } from './mutation-cache.ts';
import { isIn, type Ledger, ledgerName, LEDGERS, type Quota, quotaName, QUOTAS, type Stored } from './objects.ts';

const byPaas = ({ pool }: Stored): string[] => (pool ? [`paas/${pool.paas}`] : []);

/** The quotas and the ledgers of all pools. Every replica has them, since every replica lends. */
export class QuotaCache {
  readonly quotas = new MutationCache<Quota>((quota) => [quota.namespace, ...byPaas(quota)]);
  readonly ledgers = new MutationCache<Ledger>(byPaas);
  readonly informers: [Informer<Quota>, Informer<Ledger>];

  /** The ledgers are in `namespace`. */
  constructor(
    readonly client: Client,
    readonly namespace: string,
    log: Logger,
  ) {
    this.informers = [
      new Informer(client, QUOTAS, this.quotas.watched, log),
      new Informer(client, { ...LEDGERS, namespace }, this.ledgers.watched, log),
    ];
  }

  /** The first lists are in. */
  get isReady(): boolean {
    return this.informers.every(({ hasListed }) => hasListed);
  }

  async run(signal: AbortSignal): Promise<void> {
    await Promise.all(this.informers.map((informer) => informer.run(signal)));
  }

  quota(paas: string, namespace: string): Quota | undefined {
    return this.quotas.get(keyOf({ namespace, name: quotaName(paas) }));
  }

  quotasIn(namespace: string): Quota[] {
    return this.quotas.find(namespace);
  }

  quotasOf(paas: string): Quota[] {
    return this.quotas.find(`paas/${paas}`).filter(({ name }) => name === quotaName(paas));
  }

  members(id: PoolId): Quota[] {
    return this.quotasOf(id.paas).filter((quota) => isIn(quota, id));
  }

  ledger(id: PoolId): Ledger | undefined {
    return this.ledgers.get(keyOf({ namespace: this.namespace, name: ledgerName(id) }));
  }

  ledgersOf(paas: string): Ledger[] {
    return this.ledgers.find(`paas/${paas}`);
  }

  /** Undefined while it has no ledger. */
  pool(id: PoolId): (Ledger & Pool<Quota>) | undefined {
    const ledger = this.ledger(id);
    return ledger && { ...ledger, members: this.members(id) };
  }
}
