// Random sets of objects. Each lives under a name of its own, so that one cluster holds them all.
import fc from 'fast-check';
import {
  claim,
  csiDriver,
  namespace,
  paas,
  paasNs,
  persistentVolume,
  pod,
  storageClass,
} from '../../support/objects.ts';

const one = fc.constantFrom;
const sample = (arbitrary, seed: number) => fc.sample(arbitrary, { seed, numRuns: 1, unbiased: true })[0];
const rarely = (rare, usual) => fc.oneof({ arbitrary: rare, weight: 1 }, { arbitrary: fc.constant(usual), weight: 7 });

/** Two Paas, `STEM` and `STEM-b`, with few names between them, so that they often meet. */
export function tenancySnapshot(stem: string, seed: number) {
  const anyPaas = (name: string, always: string, names: string[]) =>
    fc.subarray(names).map((more) => paas(name, { namespaces: [always, ...more], groups: ['dev'] }));
  const first = anyPaas(stem, 'a', ['b-c', 'd']);
  const second = anyPaas(`${stem}-b`, 'e', ['c']);
  const spec = fc.record({ paas: rarely(one(stem, `${stem}-b`), undefined), groups: rarely(one(['ops']), ['dev']) });
  const anyPaasNs = fc
    .tuple(one('a', 'a', 'a', 'd', 'x', 'b-e'), one('x', 'x', 'z', 'z', 'd', 'c', 'b-c', 'a', 'a', 'x.z'), spec)
    .map(([home, name, fields]) => paasNs(`${stem}-${home}/${name}`, fields));
  const drawn = sample(
    fc.record({
      paas: fc.tuple(first, fc.option(second, { freq: 2 })).map((both) => both.filter(Boolean)),
      paasNs: fc.uniqueArray(anyPaasNs, {
        maxLength: 3,
        selector: ({ metadata }) => `${metadata.namespace}/${metadata.name}`,
      }),
      taken: rarely(one(['z'], ['d'], ['b-c']), []),
      change: fc.oneof(first, second, anyPaasNs, anyPaasNs),
    }),
    seed,
  );
  // The API server refuses a PaasNS in a namespace that does not exist, before any webhook.
  const homes = new Set([...drawn.paasNs, drawn.change].flatMap(({ metadata }) => metadata.namespace ?? []));
  const taken = drawn.taken.map((name) => `${stem}-${name}`);
  const namespaces = [...new Set([...taken, ...homes])].map((name) =>
    namespace(name, taken.includes(name) ? undefined : name === `${stem}-b-e` ? `${stem}-b` : stem),
  );
  return { name: stem, namespaces, objects: [...drawn.paas, ...drawn.paasNs], change: drawn.change };
}

const POLICIES = { file: 'File', none: 'None', rwo: 'ReadWriteOnceWithFSType' };
export const STORAGE = Object.entries(POLICIES).flatMap(([name, policy]) => [
  csiDriver(`${name}.test`, policy),
  storageClass(name, `${name}.test`),
]);

/** A Pod with its namespace, claims and volumes. */
export function volumeSnapshot(stem: string, seed: number) {
  const anyClaim = fc.record({
    storageClassName: one('file', 'file', 'rwo', 'none'),
    accessModes: rarely(one(['ReadWriteMany']), ['ReadWriteOnce']),
    group: one(...Array(10).fill(undefined), 7, 7, 8, 8, 'none'),
    isStatic: fc.boolean(),
  });
  const { claims, securityContext, extra, metadata } = sample(
    fc.record({
      claims: fc.array(anyClaim, { minLength: 1, maxLength: 3 }),
      securityContext: one(
        {},
        { runAsUser: 1 },
        { runAsNonRoot: true },
        { runAsUser: 1, runAsGroup: 5 },
        { fsGroup: 7 },
      ),
      extra: one([], [], [{ secret: { secretName: 'key', defaultMode: 0o400 } }]),
      metadata: rarely(
        one({ annotations: { 'paasgate.io/fs-group': '9' } }, { labels: { 'paasgate.io/inject': 'always' } }),
        {},
      ),
    }),
    seed,
  );
  const objects = claims.flatMap(({ isStatic, ...spec }, index) => {
    const name = `c${index}`;
    if (!isStatic) return [claim(`${stem}/${name}`, spec)];
    const { storageClassName, accessModes } = spec;
    const volume = {
      driver: `${storageClassName}.test`,
      storageClassName,
      accessModes,
      claimRef: { namespace: stem, name },
    };
    return [
      persistentVolume(`${stem}-${name}`, volume),
      claim(`${stem}/${name}`, { ...spec, volumeName: `${stem}-${name}` }),
    ];
  });
  const app = pod(`${stem}/app`, [...claims.map((_, index) => `c${index}`), ...extra], { securityContext });
  return { objects: [namespace(stem, undefined, metadata), ...objects], pod: app };
}
