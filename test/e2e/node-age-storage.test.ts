// Records that a real API server wrote, in each storage form and under each encryption provider.
import { randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import t from 'tap';
import { readEncryptionKeys } from '../../src/node-age/encryption-config.ts';
import { openRecord } from '../../src/node-age/encryption.ts';
import { RecordError } from '../../src/node-age/record.ts';
import { keyOf, nodesOf, OLD, rawAccess, seconds, workplace } from '../node-age/support.ts';
import { startCluster } from '../support/cluster.ts';
import { startEtcd } from '../support/etcd.ts';
import { eventually } from '../support/processes.ts';
import { stringify } from '../support/yaml.ts';

const etcd = await startEtcd();
const admin = workplace(etcd);
const raw = await rawAccess(etcd);

const key = (name: string, size = 32) => ({ name, secret: randomBytes(size).toString('base64') });
const providers = {
  aescbc: { keys: [key('key:1', 16), key('key')] },
  aesgcm: { keys: [key('gcm', 24)] },
  secretbox: { keys: [key('box')] },
};
function configFile(name: string, listed: object, resources = ['nodes']) {
  const entries = Object.entries({ ...listed, identity: {} }).map(([provider, value]) => ({ [provider]: value }));
  const config = { apiVersion: 'apiserver.config.k8s.io/v1', kind: 'EncryptionConfiguration' };
  return join(admin.dir, admin.file(name, stringify({ ...config, resources: [{ resources, providers: entries }] })));
}
const config = configFile('all.yaml', providers);

// The API server writes with the first provider, and reads with all.
const flagsFor = (mediaType: string, provider?: string) => [
  `--storage-media-type=application/${mediaType}`,
  `--encryption-provider-config=${configFile('server.yaml', { [provider ?? 'identity']: {}, ...providers })}`,
];
const CASES = [
  { name: 'protobuf', mediaType: 'vnd.kubernetes.protobuf', start: 'k8s\0' },
  { name: 'json', mediaType: 'json', start: '{' },
  { name: 'aescbc', mediaType: 'vnd.kubernetes.protobuf', provider: 'aescbc', start: 'k8s:enc:aescbc:v1:key:1:' },
  { name: 'aesgcm', mediaType: 'vnd.kubernetes.protobuf', provider: 'aesgcm', start: 'k8s:enc:aesgcm:v1:gcm:' },
  { name: 'secretbox', mediaType: 'json', provider: 'secretbox', start: 'k8s:enc:secretbox:v1:box:' },
  { name: 'yaml', mediaType: 'yaml', start: 'apiVersion: v1\n' },
];
const cluster = await startCluster({ etcd, flags: flagsFor(CASES[0].mediaType) });
const nodes = nodesOf(cluster);
t.teardown(async () => {
  raw.close();
  await cluster.stop();
  await etcd.stop();
});

const decoys = {
  creationTimestamp: OLD,
  name: 'another',
  json: `{"metadata":{"creationTimestamp":"${OLD}"}} \\" é 😀`,
  yaml: `\nmetadata:\n  creationTimestamp: "${OLD}"\n  name: another\nstatus:\n`,
};
const written = new Map<string, Buffer>();
const set = (name: string, time: string, ...flags: string[]) => admin.run(['set', name, time, '--yes', ...flags]);

for (const [index, { name, mediaType, provider, start }] of CASES.entries()) {
  t.test(name, async (t) => {
    if (index > 0) await cluster.restart(flagsFor(mediaType, provider));
    const node = await nodes.join(name, { annotations: decoys });
    const { value } = await raw.get(keyOf(name));
    written.set(name, value);
    t.equal(value.toString('latin1', 0, start.length), start);

    // 1975 takes a byte less in protobuf.
    for (const time of ['1975-01-01T00:00:00Z', node.metadata.creationTimestamp]) {
      const { code, stderr } = await set(name, time, `--encryption-config=${config}`);
      t.same([code, stderr.includes('not Ready')], [0, false]);
      const after = await nodes.get(name);
      const { resourceVersion } = after.metadata;
      t.same(after, { ...node, metadata: { ...node.metadata, creationTimestamp: time, resourceVersion } });
    }
    const back = (await raw.get(keyOf(name))).value;
    t.equal(back.toString('latin1', 0, start.length), start);
    t.equal(back.equals(value), !provider, provider ? 'the nonce is new' : 'the old time gives the old bytes');

    const unready = String(1000 + index);
    await nodes.join(unready, { ready: false });
    t.match(await set(unready, OLD, `--encryption-config=${config}`), { code: 0, stderr: /not Ready/ });
  });
}

t.test('the times have outlasted those restarts of the API server', async (t) => {
  for (const index of CASES.keys()) t.equal(await nodes.created(String(1000 + index)), OLD);
});

t.test('what cannot be changed safely is refused with the cause, and nothing is written', async (t) => {
  const namespace = await eventually(() => raw.get('/registry/namespaces/default'));
  await cluster.apiServer.stop();
  const cut = (name: string) => written.get(name)!.subarray(0, -40);
  const withKeys = (file: string) => [`--encryption-config=${file}`];
  const wrong = configFile('wrong.yaml', {
    aescbc: { keys: [key('key:1')] },
    aesgcm: { keys: [key('gcm')] },
    secretbox: { keys: [key('box')] },
  });
  const refusals: { name: string; value?: Buffer; flags?: string[]; cause: RegExp }[] = [
    { name: 'aescbc', cause: /encrypted with aescbc; pass .* --encryption-config/ },
    { name: 'aesgcm', flags: withKeys(configFile('s.yaml', providers, ['secrets'])), cause: /"gcm".* does not list/ },
    ...Object.keys(providers).map((name) => ({ name, flags: withKeys(wrong), cause: /is the wrong key/ })),
    { name: 'aesgcm', value: cut('aesgcm'), flags: withKeys(config), cause: /record is damaged/ },
    ...['v1', 'v2'].map((version) => ({
      name: 'kms',
      value: Buffer.concat([Buffer.from(`k8s:enc:kms:${version}:vault:`), randomBytes(99)]),
      flags: withKeys(config),
      cause: /encrypted with kms/,
    })),
    ...['protobuf', 'json', 'yaml'].map((name) => ({ name, value: cut(name), cause: /truncated/ })),
    { name: 'default', value: namespace.value, cause: /no Node: its type is "v1 Namespace"/ },
    { name: 'copy', value: written.get('protobuf'), cause: /another Node, "protobuf"/ },
    { name: 'empty', value: Buffer.alloc(0), cause: /no Kubernetes object/ },
  ];
  const fresh = workplace(etcd);
  for (const { name, value = written.get(name)!, flags = [], cause } of refusals) {
    await raw.put(keyOf(name), value);
    const before = await raw.client.peek(keyOf(''));
    const input = `1000: 2020-01-01\n${name}: 2020-01-01\n`;
    const { code, stderr } = await fresh.run(['restore', '-f', '-', '--yes', ...flags], { input });
    t.match(stderr, new RegExp(`${name}: .*${cause.source}`));
    t.same([code, await raw.client.peek(keyOf(''))], [1, before], 'not even the sound Node is written');
  }
  t.same(fresh.undoFiles(), []);
  t.match(await fresh.run(['list']), { code: 1, stdout: /^1000 /m, stderr: /kms: .*encrypted with kms/ });
  t.match(await fresh.run(['save']), { code: 1, stdout: /^$/ });
});

t.test('a mutated record is refused, or changed in its time alone', async (t) => {
  const keys = await readEncryptionKeys(config);
  const edit = fc.tuple(fc.nat(), fc.nat({ max: 3 }), fc.uint8Array({ maxLength: 3 }));
  for (const [name, original] of written) {
    const open = (value: Buffer) => openRecord({ key: keyOf(name), value }, name, keys);
    const outcomes = new Set();
    const property = fc.property(fc.array(edit, { maxLength: 3 }), fc.option(fc.nat(), { freq: 2 }), (edits, end) => {
      let value = original.subarray(0, end === null ? undefined : end % original.length);
      for (const [place, dropped, added] of edits) {
        const at = place % (value.length + 1);
        value = Buffer.concat([value.subarray(0, at), added, value.subarray(at + dropped)]);
      }
      let record, changed;
      try {
        record = open(value);
        changed = record.withCreated(seconds(OLD));
      } catch (error) {
        outcomes.add('refused');
        return error instanceof RecordError;
      }
      outcomes.add('handled');
      const reread = open(changed);
      const isEncrypted = name in providers;
      return reread.created === seconds(OLD) && (isEncrypted || reread.withCreated(record.created).equals(value));
    });
    fc.assert(property, { seed: 1, numRuns: 2000 });
    t.same([...outcomes].sort(), ['handled', 'refused'], name);
  }
});

t.test('errors in the encryption file do not show its secrets', async (t) => {
  const { secret } = providers.secretbox.keys[0];
  const text = readFileSync(config, 'utf8');
  for (const [broken, message] of [
    [text.replace(secret, `${secret}: [`), /not valid YAML at line \d+/],
    [text.replace(secret, secret.slice(0, 20)), /secretbox key "box" must be 32 bytes/],
    [secret, /no EncryptionConfiguration/],
  ] as const) {
    const { code, stderr } = await admin.run(['list', `--encryption-config=${admin.file('broken.yaml', broken)}`]);
    t.match({ code, stderr }, { code: 2, stderr: message });
    t.notMatch(stderr, secret.slice(0, 12));
  }
  for (const resource of ['*.', '*.*']) {
    t.equal((await readEncryptionKeys(configFile('wild.yaml', providers, [resource]))).length, 4, resource);
  }
});
