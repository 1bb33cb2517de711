import { isViolation } from '../../../src/policy/finding.ts';
import { readChange } from '../../../src/policy/tenancy/change.ts';
import { judgeLimit } from '../../../src/policy/tenancy/limit.ts';
import { enforce, judge } from '../../../src/policy/tenancy/policy.ts';
import { withDefaults } from '../../../src/policy/settings.ts';
import { inventoryOf } from '../../support/inventory.ts';
import { namespace, paas, paasNs } from '../../support/objects.ts';

/**
 * Objects from a short string, such as `a:x,y  a-x=a  a-x/z  other`: Paas a with namespaces x and y,
 * namespace a-x held by a, PaasNS z in a-x, and a namespace that nobody holds.
 */
export function objectsOf(sketch: string, version = 'v1alpha2') {
  return sketch
    .split(/\s+/)
    .filter(Boolean)
    .map((word) => {
      if (word.includes('/')) return paasNs(word, {}, version);
      if (!word.includes(':')) return namespace(...word.split('='));
      const [name, namespaces] = word.split(':');
      return paas(name, { namespaces: namespaces.split(',').filter(Boolean) }, version);
    });
}

const flatten = (things) => things.flatMap((thing) => (typeof thing === 'string' ? objectsOf(thing) : thing));

/** A cluster that holds these objects and sketches. */
export function clusterOf(...things) {
  const { hierarchy } = inventoryOf(...flatten(things));
  function submit(
    thing,
    { old = undefined, isDeletion = false, settings = {}, user = undefined, served = undefined } = {},
  ) {
    const [object, before] = flatten([thing, old ?? []]);
    const operation = isDeletion ? 'DELETE' : before ? 'UPDATE' : 'CREATE';
    const request = { operation, namespace: object.metadata.namespace, object, oldObject: before ?? object };
    const change = readChange(object.kind, request, served);
    const findings = enforce(
      [...judge(change, hierarchy), ...judgeLimit(change, hierarchy, settings.maxNamespaces)],
      withDefaults({ paas: settings }).paas,
      user,
    );
    return { violations: findings.filter(isViolation), warnings: findings.filter((found) => !isViolation(found)) };
  }
  return { hierarchy, submit };
}
