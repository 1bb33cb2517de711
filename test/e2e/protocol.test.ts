import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { issueCertificate } from '../support/certificates.ts';
import { configFlag, paasgate } from '../support/cli.ts';
import { startCluster } from '../support/cluster.ts';
import { namespace, paasNs, pod, review } from '../support/objects.ts';
import { freePort } from '../support/processes.ts';
import { startWebhook } from '../support/webhook.ts';

const cluster = await startCluster();
const webhook = await startWebhook(cluster);
t.teardown(() => Promise.all([webhook.stop(), cluster.stop()]));
const good = review(pod('default/app', []));

t.test('a malformed request gets a 400 that names the cause', async (t) => {
  for (const [body, cause, route = '/mutate'] of [
    ['', 'not valid JSON'],
    ['{"password": hunter2}', /: the body is not valid JSON$/],
    ['[]', 'the top level must be object'],
    [{ ...good, apiVersion: 'admission.k8s.io/v1beta1' }, 'apiVersion must be admission.k8s.io/v1'],
    [{ ...good, request: undefined }, "must have required property 'request'"],
    [review(good.request.object, { uid: 7 }), 'request.uid must be string'],
    [review(good.request.object, { dryRun: 'true' }), 'request.dryRun must be boolean'],
    [review(good.request.object, { namespace: '../secrets' }), 'request.namespace must match pattern'],
    [review(good.request.object, { object: null }), 'request.object must be object'],
    [
      review(pod('default/app', [], { securityContext: { fsGroup: '1' } })),
      'request.object.spec.securityContext.fsGroup must be integer',
    ],
    [review(paasNs('default/x', { groups: ['a', 1] })), 'request.object.spec.groups[1] must be string', '/validate'],
    [review(paasNs('default/x'), { operation: 'UPDATE' }), 'request.oldObject must be object', '/validate'],
  ]) {
    t.match(await webhook.post(route, body), { status: 400, body: { message: cause } }, String(cause));
  }
  t.match(await webhook.post('/mutate', good, { 'content-type': 'text/plain' }), {
    status: 415,
    body: { message: 'application/json' },
  });
  t.notMatch(webhook.program.output.stderr, 'hunter2', 'and no body reaches the log');
});

t.test('any key is just a key', async (t) => {
  const odd = JSON.stringify(
    review(pod('default/app', [], { metadata: { labels: { KEY: 'x', constructor: 'y' } }, future: { KEY: {} } })),
  );
  t.match(await webhook.post('/mutate', odd.replaceAll('KEY', '__proto__')), {
    status: 200,
    body: { response: { allowed: true } },
  });
});

t.test('what is not its business passes untouched', async (t) => {
  const inline = pod('default/app', [{ iscsi: {} }], { metadata: { labels: { 'paasgate.io/inject': 'always' } } });
  t.ok((await webhook.post('/mutate', review(inline))).body.response.patch, 'this Pod is patched on CREATE');
  for (const [route, body] of [
    ['/mutate', review(inline, { operation: 'UPDATE', oldObject: inline })],
    ['/validate', review(inline)],
    ['/mutate', review(paasNs('default/x'))],
    ['/validate', review(namespace('x'))],
    ['/validate', review(paasNs('default/x'), { operation: 'UPDATE', subResource: 'status' })],
  ]) {
    t.strictSame((await webhook.post(route, body)).body.response, { uid: 'uid-1', allowed: true });
  }
});

t.test('a wrong call ends at once, with its cause', async (t) => {
  const other = await issueCertificate(webhook.dir, 'other');
  const empty = join(webhook.dir, 'empty');
  writeFileSync(empty, '');
  const { cert, key } = webhook.tls;
  const ports = [`--port=${await freePort()}`, `--metrics-port=${await freePort()}`];
  const base = [
    'serve',
    configFlag(),
    `--tls-cert-file=${cert}`,
    `--tls-key-file=${key}`,
    `--kubeconfig=${cluster.kubeconfig}`,
    ...ports,
  ];
  for (const [flag, code, cause] of [
    ['--tls-cert-file=/no/such.crt', 2, 'cannot read /no/such.crt: no such file or directory'],
    [`--tls-cert-file=${empty}`, 2, 'holds no PEM certificate'],
    [`--client-ca-file=${empty}`, 2, 'holds no PEM certificate'],
    [`--tls-key-file=${other.key}`, 2, 'they do not match'],
    ['--port=https', 2, 'Give a number from 0 to 65535'],
    ['--context=elsewhere', 2, 'no usable context "elsewhere"; pass --context with one of: local'],
    [`--metrics-port=${webhook.port}`, 1, 'address already in use; check --host and --metrics-port'],
  ]) {
    const result = await paasgate([...base, flag]);
    t.match(result, { code, stderr: cause }, flag);
    t.notMatch(result.stderr, /^\s+at /m);
  }
});
