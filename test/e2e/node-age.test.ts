// The command as an admin uses it, on a three-member etcd under a real API server.
import { mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { NodeStore } from '../../src/node-age/node-store.ts';
import {
  bareRecord,
  choiceOf,
  keyOf,
  nodesOf,
  OLD,
  OLDER,
  rawAccess,
  readyStatus,
  seconds,
  startRelay,
  workplace,
} from '../node-age/support.ts';
import { copyManifests } from './install/copy.ts';
import { paasgate } from '../support/cli.ts';
import { startCluster } from '../support/cluster.ts';
import { isKine, startEtcd } from '../support/etcd.ts';
import { eventually } from '../support/processes.ts';
import { parse } from '../support/yaml.ts';

const etcd = await startEtcd(3);
const cluster = await startCluster({ etcd });
const raw = await rawAccess(etcd);
t.teardown(async () => {
  raw.close();
  await cluster.stop();
  await etcd.stop();
});
const nodes = nodesOf(cluster);
const viaApi = (...args: string[]) => paasgate(['node-age', ...args, '--kubeconfig', cluster.kubeconfig]);
const readYaml = (...path: string[]) => parse(readFileSync(join(...path), 'utf8'));
const allAt = (names: string[], time: string) => names.map((name) => `${name}: ${time}\n`).join('');

t.test('a cluster without Nodes is not taken for a wrong prefix', async (t) => {
  const admin = workplace(etcd);
  t.match(await admin.run(['list']), { code: 0, stderr: /no Nodes/ });
  t.match(await viaApi('save'), { code: 1, stdout: /^$/, stderr: /nothing to save/ });
});

t.test('save, re-image, restore and undo', async (t) => {
  const admin = workplace(etcd);
  const kubectlAge = async () => (await cluster.mustKubectl(['get', 'node', '1234', '--no-headers'])).split(/ +/)[3];
  await Promise.all([nodes.join('1234'), nodes.join('worker')]);
  t.equal((await admin.run(['set', '1234', '550d', '--yes'])).code, 0);
  const original = await nodes.created('1234');
  t.equal(await kubectlAge(), '550d');

  const saved = await viaApi('save');
  t.same(parse(saved.stdout), { 1234: original, worker: await nodes.created('worker') });
  t.equal((await admin.run(['save'])).stdout, saved.stdout, 'etcd and the API server agree');
  const printed = {
    'nodes.yaml': await cluster.mustKubectl(['get', 'nodes', '-o', 'yaml', '--show-managed-fields']),
    'nodes.json': await cluster.mustKubectl(['get', 'nodes', '-o', 'json']),
    'node.yaml': await cluster.mustKubectl(['get', 'node', '1234', '-o', 'yaml']),
  };

  const rejoined = await nodes.rejoin('1234');
  t.match(await kubectlAge(), /^\d+s$/);
  for (const [name, text] of Object.entries(printed)) {
    const { stdout } = await admin.run(['restore', '-f', admin.file(name, text), '--dry-run', '-o', 'json']);
    t.match(JSON.parse(stdout).nodes[0], { name: '1234', status: 'planned', new: original }, name);
  }

  const restored = await admin.run(['restore', '-f', '-', '--yes', '--undo-file=undo.yaml'], { input: saved.stdout });
  t.match(restored, { code: 0, stderr: /Changed 1 Node; 1 already had the time/ });
  t.match(restored.stderr, `"1234": "${rejoined.metadata.creationTimestamp}"`, 'prints the previous time');
  t.equal(await kubectlAge(), '550d');
  t.match((await viaApi('list')).stdout, new RegExp(`^NAME +CREATED +AGE\n1234 +${original} +550d\nworker `));
  await nodes.postStatus('1234', { capacity: { cpu: '4' } });
  t.equal(await nodes.created('1234'), original, 'survives an update');

  const undo = readFileSync(join(admin.dir, 'undo.yaml'), 'utf8');
  t.equal((await admin.run(['restore', '-f', 'undo.yaml', '--yes', '--undo-file=undo.yaml'])).code, 0);
  t.equal(await nodes.created('1234'), rejoined.metadata.creationTimestamp);
  t.equal(readFileSync(join(admin.dir, 'undo.yaml'), 'utf8'), undo, 'the earlier undo file is kept');
  t.equal(admin.undoFiles().length, 3);
});

t.test('save -o configmap is what the API server takes and restore reads', async (t) => {
  const admin = workplace(etcd);
  const { stdout } = await viaApi('save', '-o', 'configmap');
  const { metadata } = parse(stdout);
  await cluster.must('POST', '/api/v1/namespaces', { metadata: { name: metadata.namespace } });
  await cluster.mustKubectl(['apply', '--server-side', '-f', '-'], stdout);
  const stored = await cluster.mustKubectl(['get', 'configmap', metadata.name, '-n', metadata.namespace, '-o', 'yaml']);
  t.match(await admin.run(['restore', '-f', '-', '--yes'], { input: stored }), { code: 0, stderr: /2 already had/ });
  t.same(admin.undoFiles(), [], 'no write, no undo file');
});

/** A kubeconfig with the rights of a service account of manifests/node-age. */
async function kubeconfigOf(account: string) {
  await cluster.mustKubectl(['apply', '-f', 'manifests/node-age/namespace.yaml']);
  await cluster.mustKubectl([
    'apply',
    '--validate=strict',
    '-k',
    join(copyManifests('node-age/daily-save'), 'node-age'),
  ]);
  const token = await cluster.mustKubectl(['create', 'token', account, '--namespace=paasgate-node-age']);
  const kubeconfig = cluster.kubeconfigFor({ token: token.trim() });
  const rule = account.endsWith('save') ? ['list', 'nodes'] : ['create', 'events'];
  await eventually(
    async () => (await cluster.kubectl(['auth', 'can-i', ...rule, '--kubeconfig', kubeconfig])).code === 0,
  );
  return kubeconfig;
}

t.test('no way of saving again loses an age', async (t) => {
  const admin = workplace(etcd);
  const path = '/api/v1/namespaces/paasgate-node-age/configmaps/paasgate-node-age';
  const inConfigMap = async () => parse((await cluster.must('GET', path)).data['ages.yaml']);
  const daily = ['node-age', 'save', '--apply', '--kubeconfig', await kubeconfigOf('paasgate-node-age-save')];
  const file = join(admin.dir, 'ages.yaml');
  const ways = {
    piped: async () => {
      await cluster.mustKubectl(['apply', '--server-side', '-f-'], (await viaApi('save', '--output=configmap')).stdout);
      return inConfigMap();
    },
    'piped from etcd': async () => {
      const { stdout } = await admin.run(['save', '--output=configmap'], { env: { KUBECONFIG: cluster.kubeconfig } });
      return parse(parse(stdout).data['ages.yaml']);
    },
    daily: () => paasgate(daily).then(inConfigMap),
    file: () => viaApi('save', '-f', file).then(() => readYaml(file)),
  };
  await cluster.must('DELETE', path);
  await Promise.all([nodes.join('reimaged'), nodes.join('away')]);
  await admin.run(['restore', '-f-', '--yes'], { input: allAt(['reimaged', 'away'], OLD) });
  t.match(await ways.daily(), { reimaged: OLD, away: OLD }, 'the daily save may make the ConfigMap');
  await ways.file();

  await Promise.all([nodes.rejoin('reimaged'), nodes.remove('away')]);
  for (const [way, save] of [...Object.entries(ways), ['piped-again', ways.piped] as const]) {
    const { name, creationTimestamp } = (await nodes.join(`new-${way.replaceAll(' ', '-')}`)).metadata;
    t.match(await save(), { reimaged: OLD, away: OLD, [name]: creationTimestamp }, way);
  }
  t.match(await admin.run(['save', '--output=configmap']), { code: 2, stdout: /^$/, stderr: /API server is needed/ });

  const restore = ['restore', '-f', file, '--dry-run'];
  t.match(await admin.run(restore), { code: 1, stderr: /away: not found/ });
  t.match(await admin.run([...restore, '--ignore-not-found']), { code: 0, stdout: /away .* not found/ });
  t.match(await viaApi('save', '--apply', '--prune'), {
    code: 0,
    stderr: /1 with an older time than in the cluster\.$/m,
  });
  t.has(await inConfigMap(), { reimaged: OLD, away: undefined });

  await cluster.must('PATCH', path, { data: { 'ages.yaml': 'reimaged: [' } });
  t.match(
    await paasgate(daily),
    { code: 2, stderr: /ConfigMap .*: line 1: not valid YAML/ },
    'damage is not written over',
  );
});

t.test('a restore leaves an Event on the Node, and does without', async (t) => {
  const admin = workplace(etcd);
  const env = { KUBECONFIG: await kubeconfigOf('paasgate-node-age') };
  const joined = (await nodes.join('noted')).metadata.creationTimestamp;
  t.match(await admin.run(['set', 'noted', OLD, '--yes'], { env }), { code: 0, stderr: /^(?![^]*Warning)/ });
  const described = () => cluster.mustKubectl(['describe', 'node', 'noted']);
  t.match(await described(), new RegExp(`Normal +CreationTimeChanged .* from ${joined} to ${OLD}`));

  const watch = admin.start(['restore', '-f', admin.file('ages.yaml', `noted: ${OLDER}`), '--watch', '--yes'], { env });
  await watch.until(async () => (await described()).includes(`from ${OLD} to ${OLDER}`));
  await watch.stop();

  const set = (time: string, ...flags: string[]) => admin.run(['set', 'noted', time, '--yes', ...flags]);
  t.match(await set(OLD), { code: 0, stderr: /^(?![^]*Warning)/ }, 'without a kubeconfig');
  const refused = `--kubeconfig=${cluster.kubeconfigFor({ token: 'wrong' })}`;
  t.match(await set(OLDER, refused), { code: 0, stderr: /cannot leave Events.*401/ });
  t.match(await set(OLD, '--kubeconfig=absent'), { code: 2, stderr: /cannot read the kubeconfig/ });
  t.equal(await nodes.created('noted'), OLDER);

  await raw.put(keyOf('noted', '/other'), bareRecord('noted', OLD));
  const elsewhere = await set('2020-01-01', '--prefix=/other', `--kubeconfig=${env.KUBECONFIG}`);
  t.match(elsewhere, { code: 0, stderr: /does the kubeconfig name another cluster/ });
  t.notMatch(await described(), '2020-01-01');
});

t.test('nothing is written without consent, a sound input and an undo file', async (t) => {
  const admin = workplace(etcd);
  await nodes.join('asked', { ready: false });
  const before = await raw.get(keyOf('asked'));
  const set = ['set', 'asked', OLD];

  t.match(await admin.run(set, { input: 'y\n' }), { code: 2, stdout: OLD, stderr: /no terminal.*--yes/ });
  t.match(await admin.run([...set, '--dry-run', '--yes']), { code: 0, stderr: /not Ready: asked.*Would change 1/s });
  t.match(await admin.onTerminal(set, '\n'), { code: 1, stdout: /not confirmed/ });
  t.match(await admin.run([...set, '--yes', '--undo-file=no/such/undo']), { code: 2, stderr: /cannot write the undo/ });
  const file = admin.file('ages.yaml', `asked: ${OLD}\nworker: 2999-01-01\n`);
  t.match(await admin.run(['restore', '-f', file, '--yes']), { code: 2, stderr: /line 2: worker: .* future/ });
  t.same(await raw.get(keyOf('asked')), before);
  t.same(readdirSync(admin.dir), ['ages.yaml']);

  t.match(await admin.onTerminal([...set, '--undo-file='], 'y\n'), {
    code: 0,
    stdout: /OLD.*Write 1 Node to etcd\?.*Writing Nodes 1\/1/s,
  });
  t.equal(await nodes.created('asked'), OLD);
  t.equal(admin.undoFiles().length, 1, 'an empty --undo-file is the current folder');
});

t.test('an absent Node is reported, the others are done, and a second run does the rest', async (t) => {
  const admin = workplace(etcd);
  await Promise.all([nodes.join('early'), nodes.join('unpicked')]);
  const restore = ['restore', '-f', admin.file('ages.yaml', allAt(['early', 'late', 'unpicked'], OLD)), '--yes'];
  t.match(await admin.run([...restore, '--node', 'typo']), { code: 2, stderr: /"typo" is not in ages.yaml/ });
  t.match(await admin.run([...restore, '--node', 'early', 'late']), { code: 1, stderr: /late: not found/ });
  t.equal(await nodes.created('early'), OLD);
  t.not(await nodes.created('unpicked'), OLD);

  const early = await raw.get(keyOf('early'));
  const late = await nodes.join('late');
  const { code, stdout } = await admin.run([...restore, '--node', 'early,late', '-o', 'json']);
  t.equal(code, 0);
  t.match(JSON.parse(stdout).nodes, [{ status: 'unchanged' }, { status: 'changed' }]);
  t.same(readYaml(JSON.parse(stdout).undoFile), { late: late.metadata.creationTimestamp });
  t.same(await raw.get(keyOf('early')), early);
});

t.test('200 rewrites lose no status update, and a Node deleted midway stays deleted', async (t) => {
  let from = seconds((await nodes.join('busy')).metadata.creationTimestamp);
  await NodeStore.use(choiceOf(etcd), async (store) => {
    const rewrite = async () => {
      const result = await store.write({ name: 'busy', from, to: from - 1 });
      if (result === 'changed') from--;
      return result;
    };
    let rewriting = true;
    let posted = 0;
    // Each update adds a field of its own, so a lost one leaves a gap.
    const updates = (async () => {
      while (rewriting) await nodes.postStatus('busy', { capacity: { [`example.com/u${posted++}`]: '1' } });
    })();
    const results = new Set();
    for (let i = 0; i < 200; i++) {
      await eventually(() => posted > i / 10);
      results.add(await rewrite());
    }
    rewriting = false;
    await updates;
    const node = await nodes.get('busy');
    t.same([...results], ['changed']);
    t.equal(Object.keys(node.status.capacity).length, posted, `all ${posted} updates are there`);
    t.equal(seconds(node.metadata.creationTimestamp), from);

    const removal = nodes.remove('busy');
    let result;
    do result = await rewrite();
    while (result === 'changed');
    await removal;
    t.equal(result, 'missing');
    t.equal((await cluster.request('GET', '/api/v1/nodes/busy')).status, 404);
  });
});

t.test('a write that comes between the read and the swap wins', async (t) => {
  const { metadata } = await nodes.join('raced');
  const seen = await raw.get(keyOf('raced'));
  await nodes.postStatus('raced', { capacity: { cpu: '8' } });
  t.same(await raw.client.compareAndSwap(seen, seen.value), { swapped: false, current: await raw.get(seen.key) });

  const stale = { name: 'raced', from: seconds(metadata.creationTimestamp) - 1, to: seconds(OLD) };
  t.equal(await NodeStore.use(choiceOf(etcd), (store) => store.write(stale)), 'replaced', 'the undo would be wrong');

  const last = await raw.get(seen.key);
  await nodes.remove('raced');
  t.same(await raw.client.compareAndSwap(last, last.value), { swapped: false, current: undefined });
  t.equal(await raw.get(seen.key), undefined);
});

t.test('a kill midway leaves every Node readable and the undo file whole', async (t) => {
  const admin = workplace(etcd);
  const names = Array.from({ length: 300 }, (_, i) => `many-${i}`);
  await Promise.all(names.map((name) => nodes.join(name)));
  const timesOfMany = async () => {
    const { items } = await cluster.must('GET', '/api/v1/nodes');
    const many = items.filter(({ metadata }) => metadata.name.startsWith('many-'));
    return Object.fromEntries(many.map(({ metadata }) => [metadata.name, metadata.creationTimestamp]));
  };
  const before = await timesOfMany();
  const restore = ['restore', '-f', admin.file('ages.yaml', allAt(names, OLD)), '--yes', '--undo-file=undo.yaml'];

  // Once the undo file is there, the way to etcd carries a few writes and then clogs.
  let budget = 50_000;
  const relay = await startRelay(
    t,
    etcd.endpoints[0],
    (chunk) => admin.undoFiles().length === 0 || (budget -= chunk.length) > 0,
  );
  const first = admin.start([...restore, `--endpoints=${relay}`]);
  await first.until(async () => Object.values(await timesOfMany()).includes(OLD));
  await first.stop('SIGKILL');
  const midway = Object.values(await timesOfMany());
  t.equal(midway.length, names.length);
  t.ok(midway.includes(OLD) && midway.some((time) => time !== OLD), 'some are done and some are not');
  t.same(readYaml(admin.dir, 'undo.yaml'), before);

  t.equal((await admin.run(restore)).code, 0);
  t.same([...new Set(Object.values(await timesOfMany()))], [OLD]);
  t.match(parse((await admin.run(['save'])).stdout), await timesOfMany(), 'etcd is listed page by page');
  t.equal((await admin.run(['restore', '-f', 'undo.yaml', '--yes'])).code, 0);
  t.same(await timesOfMany(), before);
});

t.test('--watch restores Nodes as they rejoin one by one', async (t) => {
  const admin = workplace(etcd);
  mkdirSync(join(admin.dir, 'kept'));
  const names = ['roll-1', 'roll-2', 'roll-3'];
  await nodes.join('roll-1');
  const args = ['restore', '-f', admin.file('ages.yaml', allAt(names, OLD)), '--watch', '--yes', '--undo-file=kept'];
  const watch = admin.start(args);
  const hasOldTime = (name: string) => watch.until(async () => (await nodes.created(name)) === OLD);
  await hasOldTime('roll-1');

  const previous = {};
  for (const name of names) {
    const { metadata } = await nodes[name === 'roll-1' ? 'rejoin' : 'join'](name, { ready: false });
    previous[name] = metadata.creationTimestamp;
    await watch.until(() => watch.output.stdout.includes(`${name}: waiting for it to be Ready`));
    t.equal(await nodes.created(name), previous[name], `${name} is left alone until it is Ready`);
    await nodes.postStatus(name, readyStatus());
    await hasOldTime(name);
  }
  const [undoFile, ...others] = readdirSync(join(admin.dir, 'kept'));
  t.same([readYaml(admin.dir, 'kept', undoFile), others], [previous, []]);

  await admin.run(['set', 'roll-1', OLDER, '--yes']);
  await nodes.rejoin('roll-2');
  await hasOldTime('roll-2');
  t.equal(await nodes.created('roll-1'), OLDER, 'it does not fight a later change');
  t.equal((await watch.stop('SIGTERM')).code, 0);

  await nodes.rejoin('roll-3');
  const restarted = admin.start(args);
  await restarted.until(() => restarted.output.stdout.includes('roll-3: changed'));
  t.equal((await restarted.stop('SIGINT')).code, 0);
  t.equal(readdirSync(join(admin.dir, 'kept')).length, 2, 'a restart makes an undo file of its own');
});

t.test('one of three members goes down', { skip: isKine && 'kine has no members' }, async (t) => {
  const admin = workplace(etcd);
  const watch = admin.start(['restore', '-f', admin.file('ages.yaml', `survivor: ${OLD}`), '--watch', '--yes']);
  await watch.until(() => watch.output.stdout.includes('waiting for it to join'));
  await etcd.members[0].program.stop();

  await eventually(async () => (await nodes.join('survivor').catch(() => nodes.get('survivor'))).metadata);
  await watch.until(async () => (await nodes.created('survivor')) === OLD);
  await watch.stop();
  t.equal((await admin.run(['set', 'survivor', OLDER, '--yes'])).code, 0);
  t.equal(await nodes.created('survivor'), OLDER);
});
