import { readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import t from 'tap';
import { mustRun, root } from '../../support/processes.ts';
import { copyManifests, render } from './copy.ts';

const ofKind = (objects, kind: string) => objects.filter((object) => object.kind.endsWith(kind));
const podOf = (objects) => ofKind(objects, 'Deployment')[0].spec.template.spec;
const webhooksOf = (objects) => ofKind(objects, 'WebhookConfiguration').flatMap(({ webhooks }) => webhooks);
const base = await render(join(root, 'manifests'));

t.test("the image's tag is the package's version", async (t) => {
  const { version } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
  t.equal(podOf(base).containers[0].image, `paasgate:${version}`);
});

t.test('make image gives the name to the build and to every manifest', async (t) => {
  const folder = copyManifests();
  const image = 'registry.example.com:5000/platform/paasgate:1.2.3';
  const flags = ['--silent', `--file=${root}/Makefile`, 'CONTAINER_TOOL=echo'];
  const make = (...more: string[]) => mustRun('make', [...flags, 'image', ...more], { cwd: dirname(folder) });
  t.equal(await make(`IMAGE=${image}`), `build --tag ${image} .\n`);
  t.equal(await make(), `build --tag ${image} .\n`, 'and remembers it');
  for (const part of ['.', 'node-age', 'node-age-sidecar']) {
    t.strictSame(JSON.stringify(await render(join(folder, part))).match(/(?<="image":")[^"]*/g), [image], part);
  }
});

t.test("the Pod names no user or group, which OpenShift's restricted-v2 would refuse", async (t) => {
  t.notMatch(JSON.stringify(podOf(base)), /"(runAsUser|runAsGroup|fsGroup|supplementalGroups|seLinuxOptions)"/);
});

t.test('each certificate has an issuer, and the chain ends in the Secret that the Pod mounts', async (t) => {
  const named = (kind: string, name: string) => ofKind(base, kind).find(({ metadata }) => metadata.name === name).spec;
  const serving = named('Certificate', 'paasgate');
  const caSecret = named('Issuer', serving.issuerRef.name).ca.secretName;
  const ca = ofKind(base, 'Certificate').find(({ spec }) => spec.secretName === caSecret).spec;
  t.ok(ca.isCA && named('Issuer', ca.issuerRef.name).selfSigned, 'a self-signed CA signs it');
  t.ok(parseInt(ca.duration) > 10 * parseInt(serving.duration), 'and outlives it by far');
  t.equal(podOf(base).volumes.find(({ secret }) => secret).secret.secretName, serving.secretName);
});

t.test('warn', async (t) => {
  const warn = await render(copyManifests('warn'));
  t.ok(podOf(warn).containers[0].args.includes('--warn'));
  const policies = (objects) => new Set(webhooksOf(objects).map(({ failurePolicy }) => failurePolicy));
  t.strictSame(policies(warn), new Set(['Ignore']), 'an outage blocks nothing');
  t.ok(policies(base).has('Fail'), 'unlike under enforce');
  const holds = (objects) => objects.filter(({ metadata }) => metadata.name === 'paasgate-hold').length;
  t.strictSame([holds(warn), holds(base)], [0, 2], 'nor is a Pod held');
});

t.test('own-certificate', async (t) => {
  const folder = copyManifests('own-certificate');
  await t.rejects(render(folder), /ca\.crt/, 'asks for the CA');
  writeFileSync(join(folder, 'own-certificate/ca.crt'), 'my CA\n');
  const own = await render(folder);
  t.notMatch(JSON.stringify(own), /cert-manager/);
  t.strictSame(ofKind(own, 'Secret'), []);
  const bundles = webhooksOf(own).map(({ clientConfig }) => clientConfig.caBundle);
  t.strictSame(
    bundles,
    webhooksOf(base).map(() => btoa('my CA\n')),
    'every webhook trusts it',
  );
});
