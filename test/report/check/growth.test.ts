// Counts the PaasNS objects that a report looks at, since a time would depend on the machine.
import t from 'tap';
import { readPaasNs } from '../../../src/policy/tenancy/model.ts';
import { withDefaults } from '../../../src/policy/settings.ts';
import { auditTenancy } from '../../../src/report/audit/tenancy.ts';
import { noCluster } from '../../../src/report/check/applied.ts';
import { check } from '../../../src/report/check/check.ts';
import { readInput } from '../../../src/report/check/input.ts';
import { objectsOf } from '../../policy/tenancy/cluster.ts';
import { folderWith, yaml } from './support.ts';

const each = (size: number, make: (index: number) => string) =>
  Array.from({ length: size }, (_, i) => make(i)).join(' ');
const SHAPES = {
  'one name from many namespaces': (size) => `a:n a-x a-x/below ${each(size, (i) => `a-n/n${i} a-n${i}/x`)}`,
  'a deep stack': (size) => `a:n0 ${each(size, (i) => `a-n${i}/n${i + 1}`)}`,
  'a deep stack where each level asks for the first': (size) =>
    `a:n a-n/n0 ${each(size, (i) => `a-n${i}/n${i + 1} a-n${i}/n0`)}`,
  'a deep stack with a loop at each level': (size) => `a:n0 ${each(size, (i) => `a-n${i}/n${i + 1} a-n${i}/n${i}`)}`,
};

async function looksAt(sketch: string) {
  const objects = objectsOf(sketch);
  const snapshot = noCluster(Date.now());
  const { stores } = snapshot.inventory;
  const find = stores.paasNs.find.bind(stores.paasNs);
  let looks = 0;
  stores.paasNs.find = (term) => new Proxy(find(term), { get: (items, key) => (looks++, items[key]) });
  check(await readInput({ filename: [folderWith({ 'all.yaml': yaml(objects) })] }), snapshot, withDefaults());
  const allPaasNs = objects
    .filter(({ kind }) => kind === 'PaasNS')
    .map((one) => readPaasNs(one, one.metadata.namespace));
  auditTenancy(snapshot, allPaasNs);
  return looks;
}

for (const [name, sketchOf] of Object.entries(SHAPES)) {
  t.test(`check and audit are linear on ${name}`, async (t) => {
    const [small, large] = [await looksAt(sketchOf(50)), await looksAt(sketchOf(200))];
    t.ok(small > 50 && large < 5 * small, `${small} looks, and ${large} for four times as much`);
  });
}
