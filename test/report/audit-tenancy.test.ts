import t from 'tap';
import { readPaasNs } from '../../src/policy/tenancy/model.ts';
import { auditTenancy } from '../../src/report/audit/tenancy.ts';
import { Coverage } from '../../src/report/coverage.ts';
import { disclosed } from '../../src/report/finding.ts';
import { objectsOf } from '../policy/tenancy/cluster.ts';
import { inventoryOf } from '../support/inventory.ts';

function audited(sketch: string) {
  const objects = objectsOf(sketch);
  const allPaasNs = objects
    .filter(({ kind }) => kind === 'PaasNS')
    .map((one) => readPaasNs(one, one.metadata.namespace));
  return auditTenancy({ inventory: inventoryOf(...objects), coverage: new Coverage() }, allPaasNs)
    .map(disclosed)
    .map(({ severity, object, message }) => `${severity} ${object.name}: ${message}`);
}

t.test('in a collision, only the Paas that does not hold the namespace is told to choose another name', async (t) => {
  t.match(audited('a:b-c a-b:c a-b-c=a'), [
    /^warning a: Paas "a" holds the namespace "a-b-c" and keeps it. Another Paas .* must drop its claim. \(It is claimed by a-b.\)$/,
    /^violation a-b: .* already claimed .* Choose another name/,
    /^violation a-b: .* already exists .* Choose another name/,
  ]);
  t.match(audited('a:b-c a-b:x a-b-x/c a-b-c=a-b'), [
    /^violation a: /,
    /^violation a: /,
    /^warning c: Paas "a-b" holds/,
  ]);
  t.match(audited('a:b-c a-b:c'), [/^violation a: /, /^violation a-b: /], 'with no holder, neither is in the right');
});
