// The chart and the kustomize folders give the same objects.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { load } from 'js-yaml';
import t from 'tap';
import { PRESETS } from '../../../src/node-age/presets.ts';
import { renderChart } from '../../support/helm.ts';
import { root } from '../../support/processes.ts';
import { generate } from '../../tools/manifests/generate.ts';
import { overlay, render } from './copy.ts';

const NAMESPACE = 'platform-webhooks';
const CA = '-----BEGIN CERTIFICATE-----\nmine\n-----END CERTIFICATE-----\n';
const DIGEST = `sha256:${'ab'.repeat(32)}`;
const on = { enabled: true };
const open = { secretPath: { required: false } };
const ours = (...folders: string[]) => folders.map((folder) => `../manifests/${folder}`);

// kustomize breaks long texts into lines anew.
const unfolded = (key: string, value) => (/^(expression|caBundle)$/.test(key) ? value.replaceAll('\n', '') : value);

/** By kind and name, without what each tool does in its own way: hashes in names, and how a Secret is written. */
function comparable(objects) {
  const text = JSON.stringify(objects, unfolded)
    .replace(/(paasgate-(settings|client-ca))-\w{10}/g, '$1')
    .replace(/("paasgate.io\/paths":)"(?!any)\w+"/g, '$1"secret"');
  return Object.fromEntries(
    JSON.parse(text).map((object) => {
      const { kind, metadata, data } = object;
      // Helm does not make the namespace of a release.
      if (kind === 'Namespace' && metadata.name === NAMESPACE) return ['', ''];
      // kustomize takes these for namespaced, and the API server drops the field.
      if (kind.startsWith('ValidatingAdmissionPolicy')) delete metadata.namespace;
      if (data?.['settings.yaml']) data['settings.yaml'] = load(data['settings.yaml']);
      if (metadata.name === 'paasgate-client-ca') delete metadata.labels;
      if (metadata.annotations && Object.keys(metadata.annotations).length === 0) delete metadata.annotations;
      return [`${kind} ${metadata.name}`, kind === 'Secret' ? metadata.namespace : object];
    }),
  );
}

async function same(t, values: object, kustomization: object, files = {}) {
  const chart = comparable(await renderChart(values, NAMESPACE));
  const built = await render(overlay({ namespace: NAMESPACE, resources: ours('.'), ...kustomization }, files));
  t.strictSame(comparable(built), { ...chart, '': '' });
  t.notMatch(JSON.stringify(built), /paasgate-system|PAASGATE_/, 'and nothing names the default namespace');
}

t.test('the generated files are current; if not, run `make manifests`', async (t) => {
  for (const [path, text] of Object.entries(await generate())) {
    t.equal(readFileSync(join(root, 'manifests', path), 'utf8'), text, path);
  }
});

t.test('the plain install, in another namespace', (t) => same(t, open, {}));

t.test("warn keeps an overlay's settings", (t) => {
  const settings = { paas: { mode: 'enforce', exempt: { users: ['velero'] } }, fsGroup: { mode: 'off' } };
  const configMapGenerator = [
    { name: 'paasgate-settings', namespace: 'paasgate-system', behavior: 'merge', files: ['settings.yaml'] },
  ];
  const files = { 'settings.yaml': JSON.stringify(settings) };
  return same(t, { ...open, warn: true, settings }, { components: ours('warn'), configMapGenerator }, files);
});

t.test('every part at once, with the image by digest', async (t) => {
  const repository = 'registry.example.com:5000/paasgate';
  const values = {
    image: { repository, digest: DIGEST },
    secretPath: { seed: 'a'.repeat(32) },
    caBundle: CA,
    clientCA: CA,
    controller: on,
    monitoring: on,
    audit: on,
  };
  const { metadata, data } = (await renderChart(values)).find(({ kind }) => kind === 'Secret');
  const stringData = { validate: atob(data.validate), mutate: atob(data.mutate) };
  const secret = { apiVersion: 'v1', kind: 'Secret', metadata, stringData };
  const kustomization = {
    resources: [...ours('with-controller'), 'paths.yaml'],
    components: ours(
      'secret-path',
      'own-certificate/from-overlay',
      'client-auth/from-overlay',
      'monitoring',
      'controller-monitoring',
      'audit',
    ),
    images: [{ name: 'paasgate', newName: repository, digest: DIGEST }],
    secretGenerator: [{ name: 'ca-bundle', files: ['ca=ca.crt'] }],
    configMapGenerator: [{ name: 'paasgate-client-ca', files: ['ca.crt'] }],
  };
  await same(t, values, kustomization, { 'ca.crt': CA, 'paths.yaml': JSON.stringify(secret) });
});

t.test('the controller, with cert-manager', (t) =>
  same(t, { ...open, controller: on }, { resources: ours('with-controller') }),
);

for (const [index, distro] of Object.keys(PRESETS).entries()) {
  const dailySave = index % 2 === 0;
  t.test(`node-age on ${distro}${dailySave ? ', with the daily save' : ''}`, async (t) => {
    const chart = await renderChart({ ...open, nodeAge: { ...on, distro, dailySave } });
    const parts = [distro !== 'kubeadm' && distro, dailySave && 'daily-save'].filter(Boolean);
    const components = ours(...parts.map((part) => `node-age/${part}`));
    const files = { 'namespace.yaml': readFileSync(join(root, 'manifests/node-age/namespace.yaml'), 'utf8') };
    const built = await render(overlay({ resources: [...ours('node-age'), 'namespace.yaml'], components }, files));
    t.strictSame(comparable(built), comparable(chart.filter(({ metadata }) => metadata.name.includes('node-age'))));
  });
}
