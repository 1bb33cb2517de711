// `make demo`: a tour through real kubectl. Each step is checked, so it fails if the product does not do as it says.
import { match, strictEqual } from 'node:assert';
import { join } from 'node:path';
import { styleText } from 'node:util';
import { paasgate } from '../../support/cli.ts';
import { namespace } from '../../support/objects.ts';
import { eventually } from '../../support/processes.ts';
import { create } from '../../support/webhook.ts';
import { startPlayground } from './playground.ts';

const { cluster, stop } = await startPlayground();
const { client, endpoints } = cluster.etcd;
const etcdEnv = {
  ETCDCTL_ENDPOINTS: endpoints.join(),
  ETCDCTL_CACERT: client.ca,
  ETCDCTL_CERT: client.cert,
  ETCDCTL_KEY: client.key,
};

const paint = (style, text: string) => (process.stdout.isTTY && !process.env.NO_COLOR ? styleText(style, text) : text);
const heading = (text: string) => console.log(`\n${paint('bold', `== ${text}`)}`);
const aside = (text: string) => console.log(paint('dim', `(${text})`));
const fold = (text: string) => text.replace(/(?=.{109})(.{60,108}) /g, '$1\n    ');

function execute(command: string) {
  const [program, ...args] = command.split(' ');
  return program === 'kubectl' ? cluster.kubectl(args) : paasgate(args, { env: etcdEnv, cwd: cluster.dir });
}

async function show(command: string, expected: RegExp, code = 0) {
  const result = await execute(command);
  const output = result.stderr + result.stdout;
  console.log(paint('cyan', `$ ${command}`));
  console.log(paint(result.code === 0 ? 'reset' : 'red', fold(output.trimEnd())));
  match(output, expected);
  strictEqual(result.code, code);
  return output;
}

/** For what paasgate writes in the background. */
async function showOnceThere(command: string, expected: RegExp) {
  await eventually(async () => expected.test((await execute(command)).stdout));
  await show(command, expected);
}

const apply = (example: string, expected: RegExp, code = 0) =>
  show(`kubectl apply -f ${join('manifests/examples', example)}.yaml`, expected, code);

async function standInForOperator(...names: string[]) {
  await create(cluster, ...names.map((name) => namespace(name, 'my-paas')));
  aside(`standing in for the operator: created ${names.join(' and ')}`);
}

const groupOf = (pod: string) =>
  `kubectl -n my-paas-ns1 get pod ${pod} -o custom-columns=GROUP:.spec.securityContext.fsGroup,POLICY:..fsGroupChangePolicy`;

heading('A tenant');
await apply('paas', /my-paas created/);
await standInForOperator('my-paas-argocd', 'my-paas-ns1');

heading('A PaasNS in one of its namespaces is allowed, and so is one stacked on that');
await apply('paasns', /my-ns created/);
await standInForOperator('my-paas-my-ns');
await apply('paasns-stacked', /feature created/);

heading('Anywhere else it is denied, and an Event tells the team');
await apply('paasns-denied', /paasns-outside-hierarchy/, 1);
await showOnceThere(
  'kubectl -n default get events -o custom-columns=TYPE:.type,MESSAGE:.message',
  /Warning +paasgate denied/,
);

heading('Two tenants cannot claim one namespace');
await apply('paas-collision', /namespace-already-claimed/, 1);

heading('A new volume under fsGroupPolicy File: the Pod gets a group, and the claim remembers it');
await apply('storage', /disk created/);
await apply('pod-new-volume', /pod\/app created/);
await show(groupOf('app'), /65532 +OnRootMismatch/);
await showOnceThere('kubectl -n my-paas-ns1 get pvc data -o custom-columns=GROUP:..paasgate\\.io/fs-group', /65532/);

heading('Under fsGroupPolicy None a group would not help, so there is none');
await apply('pod-no-policy', /fsGroupPolicy None/);
await show(groupOf('uploader'), /<none> +<none>/);

heading('An existing volume is spared until its owner opts in');
const advice = await apply('pod-existing-volume', /may hold data/);
await show(/kubectl -n .*/.exec(advice)![0], /annotated/);
await show('kubectl -n my-paas-ns1 delete pod reader', /deleted/);
await apply('pod-existing-volume', /pod\/reader created/);
await show(groupOf('reader'), /65532 +OnRootMismatch/);

heading('A re-imaged Node gets its age back');
const conditions = [{ type: 'Ready', status: 'True' }];
await create(cluster, { apiVersion: 'v1', kind: 'Node', metadata: { name: 'worker-1' }, status: { conditions } });
aside("standing in for kubelet: registered worker-1; the ETCDCTL_* variables point at this demo's etcd");
await show('kubectl get nodes', /worker-1 +Ready +<none> +\d+s/);
await show('paasgate node-age set worker-1 550d --yes', /worker-1/);
await showOnceThere('kubectl get nodes', /worker-1 +Ready +<none> +550d/);

await stop();
console.log('\nStopped everything, and removed the cluster. `make dev` starts one that stays.');
