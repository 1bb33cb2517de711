import t from 'tap';
import { bin, startPaasgate } from '../support/cli.ts';
import { run } from '../support/processes.ts';

t.test('no bundled library makes a newer Node print a deprecation warning', async (t) => {
  const tls = ['--tls-cert-file=absent', '--tls-key-file=absent'];
  for (const command of [['audit'], ['serve', ...tls], ['node-age', 'list']]) {
    const { stderr } = await run(process.execPath, ['--pending-deprecation', bin, ...command, '--kubeconfig=absent']);
    t.match(stderr, /^paasgate: cannot read the kubeconfig absent: .*\n$/);
  }
});

t.test('a reader that leaves early causes no stack trace', async (t) => {
  const { child, exited } = startPaasgate(['--help']);
  child.stdout.destroy();
  t.match(await exited, { code: 0, stderr: /^$/ });
});
