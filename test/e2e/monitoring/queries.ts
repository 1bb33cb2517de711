// Every shipped query, on a real Prometheus that scrapes paasgate and the API server.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { createTenant, STORAGE, verdictOn } from '../../support/verdicts.ts';
import { copyManifests, render } from '../install/copy.ts';
import { startCluster } from '../../support/cluster.ts';
import { installPaasCrds } from '../../support/crds.ts';
import { paasNs, pod } from '../../support/objects.ts';
import { eventually, freePort, root, run, start, tempDir } from '../../support/processes.ts';
import { create, register, startWebhook } from '../../support/webhook.ts';
import { ruleFile, rules, yamlFile } from './rules.ts';

const objects = await render(copyManifests('monitoring'));
const [monitor, service] = ['ServiceMonitor', 'Service'].map((name) => objects.find(({ kind }) => kind === name));
const dashboard = JSON.parse(objects.find(({ metadata }) => metadata.labels?.grafana_dashboard).data['paasgate.json']);
const [endpoint] = monitor.spec.endpoints;

const cluster = await startCluster();
await installPaasCrds(cluster);
await create(cluster, ...STORAGE);
await createTenant(cluster, 'team');
const webhook = await startWebhook(cluster);
const app = pod('team-app/app', ['data']);
await register(cluster, { url: `https://127.0.0.1:${await freePort()}`, tls: webhook.tls });
await verdictOn(cluster, app);
await register(cluster, webhook);
for (const object of [app, paasNs('team-app/x'), paasNs('default/x')]) await verdictOn(cluster, object);
await webhook.post('/mutate', '{');

const address = `127.0.0.1:${await freePort()}`;
const { ca, cert, key } = cluster.admin;
const config = yamlFile({
  global: { scrape_interval: '2s', evaluation_interval: '2s' },
  rule_files: [ruleFile],
  scrape_configs: [
    {
      job_name: service.metadata.name,
      metrics_path: endpoint.path,
      static_configs: [{ targets: [`127.0.0.1:${webhook.metricsPort}`] }],
    },
    {
      job_name: 'apiserver',
      scheme: 'https',
      tls_config: { ca_file: ca, cert_file: cert, key_file: key },
      static_configs: [{ targets: [`127.0.0.1:${cluster.port}`] }],
    },
  ],
});
const flags = [`--config.file=${config}`, `--storage.tsdb.path=${tempDir()}`, `--web.listen-address=${address}`];
const prometheus = start('prometheus', flags);
t.teardown(() => Promise.all([prometheus.stop(), webhook.stop(), cluster.stop()]));

const api = async (path: string) => (await (await fetch(`http://${address}/api/v1/${path}`)).json()).data;
const query = async (expr: string) => (await api(`query?query=${encodeURIComponent(expr)}`)).result;
await prometheus.until(async () => (await query('sum_over_time(up[5m]) >= 2')).length === 2);

t.test('the ServiceMonitor selects the Service, and its metrics port', async (t) => {
  t.has(service.metadata, { namespace: monitor.metadata.namespace, labels: monitor.spec.selector.matchLabels });
  t.match(
    service.spec.ports.find(({ name }) => name === endpoint.port),
    { targetPort: 'metrics' },
  );
});

t.test('each query of the dashboard has data, with the labels of its legend', async (t) => {
  for (const { title, targets } of dashboard.panels) {
    for (const { expr, legendFormat = '' } of targets) {
      const [first] = await query(expr.replaceAll('$__rate_interval', '5m'));
      t.hasProps(first?.metric, legendFormat.match(/(?<={{)\w+/g) ?? [], title);
    }
  }
});

t.test('each alert reads series that exist, and is evaluated', async (t) => {
  for (const { alert, expr } of rules) {
    for (const selector of expr.match(/\w+{.*?}/g)) t.ok((await query(selector)).length, `${alert}: ${selector}`);
  }
  const evaluated = await eventually(async () => {
    const [group] = (await api('rules')).groups;
    return group.rules.every(({ health }) => health !== 'unknown') && group.rules;
  });
  t.strictSame(
    evaluated.map(({ health }) => health),
    rules.map(() => 'ok'),
  );
});

t.test("paasgate's metrics pass promtool's lint, and are all documented", async (t) => {
  const text = await (await webhook.status('/metrics')).text();
  const own = text.split('\n').filter((line) => /^(# \w+ )?paasgate_/.test(line));
  t.match(await run('promtool', ['check', 'metrics'], { input: `${own.join('\n')}\n` }), { code: 0, stderr: /^$/ });
  const page = readFileSync(join(root, 'docs/operations.md'), 'utf8');
  t.strictSame(page.match(/(?<=^\| `)paasgate_\w+/gm).sort(), text.match(/(?<=^# TYPE )paasgate_\w+/gm).sort());
});
