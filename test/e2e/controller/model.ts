// One Paas under random changes, and a naive account of what the cluster must then hold for it.
import type { Cluster } from '../../support/cluster.ts';
import { claim, collectionOf, GROUP, namespace, paasNs, pathOf } from '../../support/objects.ts';
import { HOLDER, RBAC, RELEASED, subjectsOf, team } from './support.ts';

export const ROLE_MAPPINGS = [
  { default: ['admin'], reader: ['view'] },
  { default: ['edit'], reader: ['view', 'edit'] },
];
/** `theirs` exists from the start, and belongs to nobody. */
const NAMES = ['a', 'b', 'c', 'd', 'e', 'theirs'];
const RESTRICTIONS = [[], [], ['devs'], ['ops']];
const DEVS = [{ users: ['ann'] }, { users: ['ann', 'bo'], roles: ['reader'] }, { users: ['bo'], roles: ['unknown'] }];
const OPS = [{ users: ['cy'] }, { query: 'CN=ops,OU=x', users: ['cy'], roles: ['default', 'reader'] }, undefined];

/** By how often each is drawn. */
const WEIGHTS = { apply: 4, ask: 8, withdraw: 3, store: 2, discard: 1, tamper: 3, prune: 1 };
export const STEPS = Object.entries(WEIGHTS).flatMap(([step, weight]) => Array(weight).fill(step));

/** Picks by the digits of one number. */
function picker(dice: number) {
  return (choices) => {
    const choice = choices[dice % choices.length];
    dice = Math.floor(dice / (choices.length || 1));
    return choice;
  };
}

/** All that the model reads, and all that it judges. */
export async function readCluster(cluster: Cluster) {
  const paths = {
    namespaces: '/api/v1/namespaces',
    claims: '/api/v1/persistentvolumeclaims',
    quotas: '/api/v1/resourcequotas',
    limits: '/api/v1/limitranges',
    paas: `/apis/${GROUP}/v1alpha2/paas`,
    paasNs: `/apis/${GROUP}/v1alpha2/paasns`,
    bindings: `${RBAC}/rolebindings`,
    readerRoles: `${RBAC}/clusterroles?labelSelector=app.kubernetes.io/managed-by=paasgate`,
    readers: `${RBAC}/clusterrolebindings?labelSelector=app.kubernetes.io/managed-by=paasgate`,
  };
  const lists = Object.entries(paths).map(async ([kind, path]) => [kind, (await cluster.must('GET', path)).items]);
  return Object.fromEntries(await Promise.all(lists));
}

export class Lane {
  private spec;
  /** The PaasNS objects and claims that were created, and not deleted by the lane. */
  private asks = [];
  private readonly claims = new Map<string, string>();
  /** Namespaces that nothing asked for at some moment since the last rest. Only these may have been deleted. */
  private readonly lapsed = new Set<string>();
  /** Each restriction that was ever asked for: the namespace, the home of the PaasNS, and the groups. */
  private readonly restrictions = new Set<string>();
  private uids = new Map<string, string>();
  private theirs;

  constructor(
    private readonly cluster: Cluster,
    private readonly name: string,
  ) {}

  async start() {
    this.theirs = await this.cluster.must('POST', '/api/v1/namespaces', namespace(`${this.name}-theirs`));
    this.noteHistory();
  }

  async play(step: string, dice: number) {
    await this[step](picker(dice));
    this.noteHistory();
  }

  async apply(pick) {
    const declared = [pick(['a', 'a', 'a', 'b']), pick(NAMES)];
    const paas = team(this.name, {
      namespaces: Object.fromEntries(declared.map((name) => [name, { groups: pick(RESTRICTIONS) }])),
      groups: JSON.parse(JSON.stringify({ devs: pick(DEVS), ops: pick(OPS) })),
      quota: pick([{}, { pods: '10' }, { 'limits.cpu': '4' }]),
    });
    const patch = [{ op: 'add', path: '/spec', value: paas.spec }];
    const headers = { 'content-type': 'application/json-patch+json' };
    const { status, body } = await (this.spec
      ? this.cluster.request('PATCH', pathOf(paas), patch, headers)
      : this.cluster.request('POST', collectionOf(paas), paas));
    if (status >= 300) throw new Error(body.message);
    this.spec = paas.spec;
  }

  async prune() {
    if (this.spec) await this.cluster.must('DELETE', pathOf(team(this.name)));
    this.spec = undefined;
  }

  async ask(pick) {
    const object = paasNs(`${this.someHome(pick)}/${pick(NAMES)}`, { groups: pick(RESTRICTIONS) });
    const { status, body } = await this.cluster.request('POST', collectionOf(object), object);
    if (status === 201) this.asks = [...this.asks.filter((ask) => pathOf(ask) !== pathOf(body)), body];
  }

  async withdraw(pick) {
    const ask = pick(this.asks);
    if (ask) await this.cluster.request('DELETE', pathOf(ask));
    this.asks = this.asks.filter((other) => other !== ask);
  }

  async store(pick) {
    const object = claim(`${this.someHome(pick)}/data`);
    const { status, body } = await this.cluster.request('POST', collectionOf(object), object);
    if (status === 201) this.claims.set(object.metadata.namespace, body.metadata.uid);
  }

  async discard(pick) {
    const home = pick([...this.claims.keys()]);
    if (home) await this.cluster.must('DELETE', pathOf(claim(`${home}/data`)));
    this.claims.delete(home);
  }

  async tamper(pick) {
    const home = this.someHome(pick);
    const binding = `${RBAC}/namespaces/${home}/rolebindings/paas-${pick(['admin', 'edit', 'view'])}`;
    const [method, path, body] = pick([
      ['DELETE', binding],
      ['PATCH', binding, { subjects: [{ kind: 'User', name: 'stranger' }] }],
      ['DELETE', `${RBAC}/clusterrolebindings/paasgate:paas:${this.name}`],
      ['PATCH', `/api/v1/namespaces/${home}`, { metadata: { labels: { 'pod-security.kubernetes.io/enforce': null } } }],
    ]);
    await this.cluster.request(method, path, body);
  }

  /** What the cluster holds, and what it should. They have one shape. */
  compare(stored, rolemappings) {
    const isOurs = (name = '') => name.startsWith(`${this.name}-`);
    const inside = (kind: string, home: string) => stored[kind].filter(({ metadata }) => metadata.namespace === home);
    const named = (kind: string, name: string) => stored[kind].find(({ metadata }) => metadata.name === name);
    // A namespace that has lapsed takes its PaasNS objects along if it is deleted in time.
    const isStored = ({ metadata }) => stored.paasNs.some((ask) => ask.metadata.uid === metadata.uid);
    const asks = this.asks.filter((ask) => isStored(ask) || !this.lapsed.has(ask.metadata.namespace));
    const wanted = this.wanted(asks);
    const asksForTheirs = wanted.delete(this.theirs.metadata.name);
    const all = [...new Set([...wanted.keys(), ...this.claims.keys()])].sort();
    const members = this.subjects(Object.values(this.spec?.groups ?? {}));

    /** A restriction that another requester left behind stands. Whether the controller saw it depends on timing. */
    const groupsOf = (name: string) => {
      const { groups, home } = wanted.get(name) ?? {};
      const marks = named('namespaces', name)?.metadata.annotations ?? {};
      const [kept, keptHome] = [marks['paasgate.io/groups'], marks['paasgate.io/groups-set-in']];
      const wasSet = kept && this.restrictions.has(`${name} ${keptHome} ${kept}`);
      return home && home !== keptHome && wasSet ? JSON.parse(kept) : groups;
    };

    const expected = {
      theirs: [this.theirs.metadata.resourceVersion, 0],
      namespaces: all.map((name) => ({
        name,
        state: wanted.has(name) ? 'active' : 'claims',
        labels: [this.name, 'baseline'],
        isReplaced: false,
        claim: this.claims.get(name),
        // A released namespace keeps the restriction that the controller last saw, which depends on timing.
        ...((wanted.has(name) || !this.spec) && { access: this.access(groupsOf(name), rolemappings) }),
        ...(this.spec && { quota: Object.keys(this.spec.quota).length > 0 ? [this.spec.quota] : [] }),
        ...(this.spec && { hasLimits: 'limits.cpu' in this.spec.quota }),
      })),
      readers: this.spec && members,
      readable: this.spec && [this.name, ...all],
      listed: this.spec && [...all, ...(asksForTheirs ? [this.theirs.metadata.name] : [])],
      ready: this.spec && !('theirs' in this.spec.namespaces),
      asks: asks.map(({ metadata }) => [metadata.uid, wanted.has(metadata.namespace) && metadata.name !== 'theirs']),
    };

    const isReady = ({ metadata, status }) =>
      status.conditions?.[0].status === 'True' && status.observedGeneration === metadata.generation;
    const paas = named('paas', this.name);
    const readers = named('readers', `paasgate:paas:${this.name}`);
    const theirs = this.theirs.metadata.name;
    const actual = {
      theirs: [named('namespaces', theirs).metadata.resourceVersion, inside('bindings', theirs).length],
      namespaces: stored.namespaces
        .filter(({ metadata }) => isOurs(metadata.name) && metadata.name !== theirs)
        .map(({ metadata: { name, uid, labels, deletionTimestamp } }) => ({
          name,
          state: deletionTimestamp ? 'terminating' : (labels[RELEASED] ?? 'active'),
          labels: [labels[HOLDER], labels['pod-security.kubernetes.io/enforce']],
          isReplaced: !this.lapsed.has(name) && uid !== (this.uids.get(name) ?? uid),
          claim: inside('claims', name)[0]?.metadata.uid,
          ...((wanted.has(name) || !this.spec) && {
            access: Object.fromEntries(inside('bindings', name).map((one) => [one.roleRef.name, subjectsOf(one)])),
          }),
          ...(this.spec && { quota: inside('quotas', name).map(({ status }) => status.hard) }),
          ...(this.spec && { hasLimits: inside('limits', name).length > 0 }),
        })),
      readers: readers && subjectsOf(readers),
      readable: named('readerRoles', `paasgate:paas:${this.name}`)?.rules.flatMap((rule) => rule.resourceNames),
      listed: paas?.status.namespaces?.map(({ name }) => name),
      ready: paas && isReady(paas),
      asks: asks.map(({ metadata }) => {
        const ask = stored.paasNs.find((other) => other.metadata.uid === metadata.uid);
        return [ask?.metadata.uid, ask && isReady(ask)];
      }),
    };
    return { actual, expected };
  }

  /** The cluster has come to rest as `stored`. */
  rest(stored) {
    this.asks = this.asks.filter(({ metadata }) => stored.paasNs.some((ask) => ask.metadata.uid === metadata.uid));
    this.uids = new Map(stored.namespaces.map(({ metadata }) => [metadata.name, metadata.uid]));
    this.lapsed.clear();
    this.noteHistory();
  }

  /** Each namespace that is asked for, with the groups of the first to ask. */
  private wanted(asks) {
    const homeOf = (name: string) => `${this.name}-${name}`;
    const declared = Object.entries(this.spec?.namespaces ?? {}).map(([name, { groups }]) => [
      homeOf(name),
      { groups },
    ]);
    const reached = new Set(declared.map(([name]) => name));
    for (const home of reached) {
      for (const { metadata } of asks) if (metadata.namespace === home) reached.add(homeOf(metadata.name));
    }
    const age = ({ metadata }) => `${metadata.creationTimestamp} ${metadata.namespace}`;
    const youngestFirst = asks
      .filter(({ metadata }) => reached.has(metadata.namespace))
      .sort((a, b) => (age(a) < age(b) ? 1 : -1));
    return new Map([
      ...youngestFirst.map(({ metadata, spec }) => [
        homeOf(metadata.name),
        { groups: spec.groups, home: metadata.namespace },
      ]),
      ...declared,
    ]);
  }

  private access(only: string[] = [], rolemappings) {
    const groups = Object.entries(this.spec?.groups ?? {}).filter(([key]) => only.length === 0 || only.includes(key));
    const holders = (role: string) =>
      groups
        .map(([, group]) => group)
        .filter(({ roles = ['default'] }) => roles.some((key) => rolemappings[key]?.includes(role)));
    const all = ['admin', 'edit', 'view'].map((role) => [role, this.subjects(holders(role))]);
    return Object.fromEntries(all.filter(([, subjects]) => subjects.length > 0));
  }

  private subjects(groups) {
    return groups.flatMap(({ query, users }) => (query ? 'Group ops' : users.map((user) => `User ${user}`))).sort();
  }

  private someHome(pick): string {
    const homes = new Set([`${this.name}-a`, ...this.wanted(this.asks).keys(), ...this.claims.keys()]);
    homes.delete(this.theirs.metadata.name);
    return pick([...homes]);
  }

  private noteHistory() {
    for (const [name, { groups }] of Object.entries(this.spec?.namespaces ?? {}))
      this.restrictions.add(`${this.name}-${name} undefined ${JSON.stringify(groups)}`);
    for (const { metadata, spec } of this.asks)
      this.restrictions.add(`${this.name}-${metadata.name} ${metadata.namespace} ${JSON.stringify(spec.groups)}`);
    const sure = this.wanted(this.asks.filter(({ metadata }) => !this.lapsed.has(metadata.namespace)));
    for (const name of NAMES) if (!sure.has(`${this.name}-${name}`)) this.lapsed.add(`${this.name}-${name}`);
  }
}
