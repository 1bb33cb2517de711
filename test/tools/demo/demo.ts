// `make demo`: a tour through real kubectl. Each step is checked, so it fails if the product does not do as it says.
import { match, strictEqual } from 'node:assert';
import { join } from 'node:path';
import { styleText } from 'node:util';
import { paasgate } from '../../support/cli.ts';
import { eventually } from '../../support/processes.ts';
import { HAS_ROLES, startPlayground } from './playground.ts';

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
  const env = { ...etcdEnv, KUBECONFIG: cluster.kubeconfig };
  return program === 'kubectl' ? cluster.kubectl(args) : paasgate(args, { env, cwd: cluster.dir });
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

const asMember = HAS_ROLES ? 'kubectl --as developer' : 'kubectl';
const READY = 'wait --for=condition=Ready --timeout=2m';

const groupOf = (pod: string) =>
  `kubectl -n my-paas-ns1 get pod ${pod} -o custom-columns=GROUP:.spec.securityContext.fsGroup,POLICY:..fsGroupChangePolicy`;

heading('An admin describes a team, and it gets namespaces, access and one quota over them all');
await apply('paas', /my-paas created/);
await show(`kubectl ${READY} paas/my-paas`, /condition met/);
await show(`${asMember} get paas my-paas`, /my-paas +True +Provisioned +4 +limits.cpu/);

heading('A member asks for another namespace, and stacks one on that');
await show(`${asMember} apply -f manifests/examples/paasns.yaml`, /my-ns created/);
await show(`${asMember} -n my-paas-argocd ${READY} paasns/my-ns`, /condition met/);
await show(`${asMember} apply -f manifests/examples/paasns-stacked.yaml`, /feature created/);
await show(`${asMember} -n my-paas-my-ns ${READY} paasns/feature`, /condition met/);
await show(`${asMember} -n my-paas-feature create deployment web --image=web`, /web created/);
await show('paasgate tree', /my-paas-my-ns[^]*my-paas-feature/);

if (HAS_ROLES) {
  heading('A member can neither create a Namespace, nor start a privileged Pod');
  await show(`${asMember} create namespace mine`, /forbidden/, 1);
  await show(`${asMember} -n my-paas-feature run root --image=web --privileged`, /violates PodSecurity/, 1);
}

heading('Outside its Paas a PaasNS is denied, and an Event tells the team');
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

heading('The Paas is deleted by mistake: its empty namespaces go, and the one with volumes is kept');
await show('kubectl delete paas my-paas', /deleted/);
await showOnceThere('kubectl get namespaces -l paasgate.io/released=claims', /my-paas-ns1 +Active/);

heading('A re-imaged Node gets its age back');
await show('kubectl apply -f test/tools/demo/node.yaml', /worker-1 created/);
await show('kubectl get nodes', /worker-1 +Unknown +<none> +\d+s/);
aside("the ETCDCTL_* variables point at this demo's etcd");
await show('paasgate node-age set worker-1 550d --yes', /worker-1/);
await showOnceThere('kubectl get nodes', /worker-1 +Unknown +<none> +550d/);

await stop();
console.log('\nStopped everything, and removed the cluster. `make dev` starts one that stays.');
