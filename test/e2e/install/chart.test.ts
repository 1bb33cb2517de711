// What only the chart has. one-source.test.ts covers what it shares with the kustomize folders.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { load } from 'js-yaml';
import t from 'tap';
import { CHART, HELM, helmTemplate, renderChart } from '../../support/helm.ts';
import { root, run } from '../../support/processes.ts';

const secretPath = { seed: '5f0c1d9e7a3b48c2a6d4e8f01b7c9a35' };
const on = { enabled: true };
const named = (objects, kind: string, name: string) =>
  objects.find((object) => object.kind === kind && object.metadata.name.startsWith(name));

t.test("it has the package's version, and passes helm lint", async (t) => {
  const { version } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
  t.has(load(readFileSync(join(CHART, 'Chart.yaml'), 'utf8')), { version, appVersion: version });
  t.match(await run(HELM, ['lint', '--strict', CHART, `--set=secretPath.seed=${secretPath.seed}`]), { code: 0 });
});

t.test("its notes give the docs' emergency commands, in their order", async (t) => {
  const commandsIn = (file: string) =>
    readFileSync(file, 'utf8').match(/kubectl delete validating(?!.*paasgate-claims).*/g);
  t.strictSame(commandsIn(join(CHART, 'templates/NOTES.txt')), commandsIn(join(root, 'docs/install.md')));
});

t.test('helm template does not drift, and does not leave the port open in silence', async (t) => {
  const text = await helmTemplate({ secretPath });
  t.equal(await helmTemplate({ secretPath }), text);
  t.notMatch(text, secretPath.seed);
  t.equal(new Set(text.match(/(?<=path: \/(validate|mutate)\/)\w{32}/g)).size, 2, 'each route has its own secret');
  await t.rejects(helmTemplate({}), /Set secretPath.seed/);
});

t.test('a mistake in the values is named', async (t) => {
  for (const [values, place] of [
    [{ replica: 3 }, /replica/],
    [{ settings: { paas: { exmept: {} } } }, /exmept/],
    [{ image: { repository: 'registry.example.com/paasgate:1.0' } }, /image.repository/],
    [{ secretPath: { seed: 'short' } }, /secretPath.seed/],
    [{ controller: { bindableRoles: [] } }, /bindableRoles/],
  ]) {
    await t.rejects(helmTemplate({ secretPath, ...values }), place);
  }
});

t.test('values mean what was typed, though Helm reads YAML 1.1', async (t) => {
  const typed =
    '\uFEFFsecretPath: {required: false}\r\nsettings:\r\n  paas: {mode: off}\r\n  fsGroup: {default: 1000680000}\r\n';
  const { metadata, data } = named(await renderChart(typed, '2027'), 'ConfigMap', 'paasgate-settings');
  t.has(load(data['settings.yaml']), { paas: { mode: 'off' }, fsGroup: { default: 1000680000 } });
  t.match(data['settings.yaml'], '1000680000');
  t.equal(metadata.namespace, '2027');
});

t.test('scheduling, sizes and extras reach the Pods', async (t) => {
  const shared = { tolerations: [{ key: 'infra', operator: 'Exists' }], imagePullSecrets: [{ name: 'pull' }] };
  const webhookFrom = [{ ipBlock: { cidr: '192.0.2.0/28' } }];
  const objects = await renderChart({
    ...shared,
    secretPath,
    replicas: 3,
    resources: { limits: { memory: '1Gi' } },
    priorityClassName: '',
    holdPods: false,
    extraEnv: [{ name: 'NODE_EXTRA_CA_CERTS', value: '/ca/ca.crt' }],
    extraVolumes: [{ name: 'ca', configMap: { name: 'ca' } }],
    extraVolumeMounts: [{ name: 'ca', mountPath: '/ca' }],
    networkPolicy: { webhookFrom, metricsFrom: [] },
    controller: { ...on, replicas: 1 },
    audit: on,
  });
  const [webhook, controller] = objects.filter(({ kind }) => kind === 'Deployment').map(({ spec }) => spec);
  const audit = named(objects, 'CronJob', 'paasgate-audit').spec.jobTemplate.spec;
  for (const { template } of [webhook, controller, audit]) t.has(template.spec, shared);
  t.strictSame([webhook.replicas, controller.replicas], [3, 1]);
  const [{ resources, env, volumeMounts }] = webhook.template.spec.containers;
  t.equal(resources.limits.memory, '1Gi');
  const added = [env, volumeMounts, webhook.template.spec.volumes].map((list) => list.at(-1).name);
  t.strictSame(added, ['NODE_EXTRA_CA_CERTS', 'ca', 'ca']);
  t.strictSame(named(objects, 'NetworkPolicy', 'paasgate').spec.ingress, [
    { ports: [{ port: 8443 }], from: webhookFrom },
  ]);
  t.notOk(named(objects, 'ResourceQuota', 'paasgate'));
  t.notOk(named(objects, 'ValidatingAdmissionPolicy', 'paasgate-hold'));
});
