import t from 'tap';
import { treesOf } from '../../src/report/tree.ts';
import { Coverage } from '../../src/report/coverage.ts';
import { objectsOf } from '../policy/tenancy/cluster.ts';
import { inventoryOf } from '../support/inventory.ts';

function branches(sketch: string, version?: string) {
  const inventory = inventoryOf(...objectsOf(sketch, version));
  const coverage = new Coverage();
  coverage.saw('namespaces');
  const [{ namespaces }] = treesOf(inventory.stores.paas.values(), { inventory, coverage });
  return namespaces.map(({ depth, namespace, source, status }) => `${depth} ${namespace} ${source} ${status}`);
}

t.test('operator 1.x has a system namespace, whose own PaasNS objects are not drawn', async (t) => {
  t.strictSame(branches('a:n a=a a/n a-n=a', 'v1alpha1'), ['0 a system ok', '0 a-n namespaces ok']);
});

t.test('a name is drawn with its children once', async (t) => {
  t.strictSame(branches('a:m,n a-m/n a-n/x.z'), [
    '0 a-m namespaces missing',
    '1 a-n paasns duplicate',
    '0 a-n namespaces missing',
    '1 a-x.z paasns invalid',
  ]);
});

t.test('a stack may be deeper than the call stack', async (t) => {
  const stack = Array.from({ length: 20_000 }, (_, i) => `a-n${i}/n${i + 1}`);
  t.equal(branches(`a:n0 ${stack.join(' ')}`).at(-1), '20000 a-n20000 paasns missing');
});
