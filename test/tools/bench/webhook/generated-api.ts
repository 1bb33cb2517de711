// Stands in for an API server with more objects than a real one can be filled with in a benchmark's time.
// POST /churn?perSecond=N starts a stream of changes, and POST /expire makes every watcher list again.
import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { namespace, paasNs, pluralOf } from '../../../support/objects.ts';
import { deepStack, STORAGE, tenantName, tenantObjects } from './population.ts';

const [port, tenants, depth, cert, key] = process.argv.slice(2);
const PLURALS = [
  'namespaces',
  'paas',
  'paasns',
  'paasconfig',
  'persistentvolumeclaims',
  'persistentvolumes',
  'storageclasses',
  'csidrivers',
  'pods',
];
const kinds = Object.fromEntries(PLURALS.map((plural) => [plural, { byScope: new Map(), watchers: new Set() }]));
let resourceVersion = 1;

/** With what a real API server adds, so that the sizes are real. */
function stored(object) {
  const fieldsOf = (value) =>
    value && typeof value === 'object' && !Array.isArray(value)
      ? Object.fromEntries(Object.entries(value).map(([name, inner]) => [`f:${name}`, fieldsOf(inner)]))
      : {};
  const time = '2026-01-01T00:00:00Z';
  const managedFields = [
    {
      manager: 'manager',
      operation: 'Update',
      apiVersion: object.apiVersion,
      time,
      fieldsType: 'FieldsV1',
      fieldsV1: fieldsOf(object),
    },
  ];
  const added = {
    uid: randomUUID(),
    resourceVersion: String(++resourceVersion),
    creationTimestamp: time,
    managedFields,
  };
  const spec = object.spec?.claimRef
    ? { ...object.spec, claimRef: { ...object.spec.claimRef, uid: randomUUID() } }
    : object.spec;
  return JSON.stringify({ ...object, spec, metadata: { ...object.metadata, ...added } });
}

/** Indexed by namespace and name, since a real API server finds one object by its key. */
function add(object) {
  const { byScope } = kinds[pluralOf(object.kind)];
  const { namespace = '', name } = object.metadata;
  const json = stored(object);
  for (const scope of new Set(['/', `${namespace}/`, `/${name}`, `${namespace}/${name}`])) {
    if (!byScope.get(scope)?.push(json)) byScope.set(scope, [json]);
  }
}
[...STORAGE, ...deepStack(Number(depth)).objects].forEach(add);
for (let tenant = 0; tenant < Number(tenants); tenant++) tenantObjects(tenant).forEach(add);

function send(type: string, object) {
  for (const watcher of kinds[pluralOf(object.kind)].watchers)
    watcher.write(`{"type":"${type}","object":${stored(object)}}\n`);
}

let churn;
let changes = 0;
/** A namespace and its PaasNS come and go, in one tenant after another. */
function change() {
  const name = tenantName(changes++ % Number(tenants));
  for (const type of ['ADDED', 'DELETED'])
    for (const object of [paasNs(`${name}-argocd/brief`), namespace(`${name}-brief`, name)]) send(type, object);
}

function list({ byScope }, home = '', query: URLSearchParams) {
  const name = /metadata\.name=(.*)/.exec(query.get('fieldSelector') ?? '')?.[1] ?? '';
  const items = byScope.get(`${home}/${name}`) ?? [];
  const from = Number(query.get('continue'));
  const to = from + Number(query.get('limit'));
  const metadata = {
    resourceVersion: String(resourceVersion),
    ...(to < items.length && { continue: String(to), remainingItemCount: items.length - to }),
  };
  return `{"metadata":${JSON.stringify(metadata)},"items":[${items.slice(from, to)}]}`;
}

createServer({ cert: readFileSync(cert), key: readFileSync(key) }, (request, response) => {
  const { pathname, searchParams: query } = new URL(request.url!, 'https://localhost');
  const kind = kinds[pathname.split('/').at(-1)!];
  if (kind && query.has('watch')) {
    kind.watchers.add(response.on('close', () => kind.watchers.delete(response)));
    response.flushHeaders();
    setTimeout(() => kind.watchers.delete(response) && response.end(), 1000 * Number(query.get('timeoutSeconds')));
    return;
  }
  if (pathname === '/churn') {
    clearInterval(churn);
    const perTick = Number(query.get('perSecond')) / 4 / 50;
    churn = setInterval(() => Array.from({ length: perTick }, change), 20);
  }
  if (pathname === '/expire') {
    for (const { watchers } of Object.values(kinds)) {
      for (const watcher of watchers) watcher.end('{"type":"ERROR","object":{"code":410,"message":"too old"}}\n');
      watchers.clear();
    }
  }
  response.end(kind && list(kind, /namespaces\/([^/]+)\//.exec(pathname)?.[1], query));
}).listen(Number(port), '127.0.0.1');
