// What `check` predicts for images and for OpenShift.
import t from 'tap';
import { claim, csiDriver, namespace, pod, storageClass } from '../../support/objects.ts';
import { brief, checked, workload } from './support.ts';

const STORAGE = [csiDriver('file.test', 'File'), storageClass('file', 'file.test')];
const data = claim('ns/data', { storageClassName: 'file' });
const app = (fields = {}) => workload('Deployment', pod('ns/app', ['data'], { securityContext: {}, ...fields }));

t.test('an image that decides', async (t) => {
  const of = (image: string, settings = {}) => checked([...STORAGE, data, app({ container: { image } })], { settings });
  t.strictSame(brief(await of('grafana/grafana')), ['not-checked unknown-user app'], 'the webhook would look it up');
  const unknown = await of('private.invalid/app');
  t.match(unknown.findings, [{ severity: 'warning', rule: 'unknown-user', message: 'fsGroup: 65532' }], 'or could not');
  const listed = await of('private.invalid/app', { fsGroup: { nonRootImages: ['private.invalid/*'] } });
  t.match(listed, { findings: { length: 0 }, workloads: [{ fsGroup: 65532 }] });
});

t.test('a template is taken to get a service account token, unless it says otherwise', async (t) => {
  const [writer] = pod('ns/x', ['data'], { container: { securityContext: { runAsUser: 1 } } }).spec.containers;
  const containers = [writer, { name: 'proxy', image: 'proxy', securityContext: { runAsUser: 0 } }];
  t.strictSame(brief(await checked([...STORAGE, data, app({ containers })])), ['warning token-access app']);
  t.strictSame(brief(await checked([...STORAGE, data, app({ containers, automountServiceAccountToken: false })])), []);
});

t.test("on OpenShift the SCC's group comes first", async (t) => {
  const project = namespace('ns', undefined, { annotations: { 'openshift.io/sa.scc.uid-range': '7000/100' } });
  const predict = async (object) => {
    const report = await checked([...STORAGE, project, data, object]);
    const [{ outcome, fsGroup }] = report.workloads;
    return [outcome, fsGroup, ...brief(report)];
  };
  t.strictSame(await predict(app()), ['kept', 7000]);
  t.strictSame(await predict(app({ securityContext: { runAsUser: 7005 } })), ['kept', 7000], 'a user in the range');
  t.strictSame(
    await predict(app({ securityContext: { runAsUser: 999 } })),
    ['injected', 7000],
    'one that needs anyuid',
  );
  const metadata = { annotations: { 'openshift.io/required-scc': 'nonroot-v2' } };
  t.strictSame(await predict(pod('ns/app', ['data'], { metadata, securityContext: { runAsUser: 7005 } })), [
    'injected',
    7000,
  ]);
  t.strictSame(await predict(pod('openshift-logging/app', ['data'])), ['opted-out', undefined]);
});
