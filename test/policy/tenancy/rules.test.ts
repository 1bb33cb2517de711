import t from 'tap';
import { summarizeDenial } from '../../../src/policy/tenancy/catalogue.ts';
import { fieldName } from '../../../src/common/text.ts';
import { withDefaults } from '../../../src/policy/settings.ts';
import { PaasHandler } from '../../../src/webhook/paas.ts';
import { inventoryOf } from '../../support/inventory.ts';
import { GROUP, namespace, paas, paasConfig, paasNs, review } from '../../support/objects.ts';
import { objectsOf, clusterOf } from './cluster.ts';

const describeFinding = ({ rule, path, message }) =>
  `${path.length > 0 ? `${fieldName(path)}: ` : ''}[${rule}] ${message}`;
/** Asserts all that a decision says: each violation, then each warning behind a "!". */
function says(t, { violations, warnings }, expected: (string | RegExp)[], name: string) {
  const said = [...violations.map(describeFinding), ...warnings.map((warning) => `! ${describeFinding(warning)}`)];
  t.equal(said.length, expected.length, name, { said });
  expected.forEach((pattern, index) => t.match(said[index], pattern, name));
}

const OUTSIDE = /^metadata.namespace: \[paasns-outside-hierarchy\] .* belongs to no Paas.* such as <paas>-<name> /;
const CLAIMED = /\[namespace-already-claimed\] .* is already claimed by another Paas. Choose another name/;
const DUPLICATE = /^! .*\[duplicate-claim\]/;
const long = (length: number) => 'x'.repeat(length);
const gone = { deletionTimestamp: '2026-01-01T00:00:00Z' };

t.test('a new PaasNS', async (t) => {
  for (const [name, cluster, submitted, expected] of [
    ['in a declared namespace', 'a:x a-x=a', 'a-x/y', []],
    ['in a namespace that is claimed but not held', 'a:x a-x', 'a-x/y', []],
    ['stacked twice', 'a:x a-x/y a-y/z', 'a-z/w', []],
    ['in a stranger to all', 'a:x other', 'other/y', [OUTSIDE]],
    ['a prefix proves nothing', 'a:x a-y', 'a-y/z', [OUTSIDE]],
    ['nor does holding', 'a:x a-y=a', 'a-y/z', [OUTSIDE]],
    ['in a claimed namespace that another holds', 'a:x b: a-x=b', 'a-x/y', [OUTSIDE]],
    ['in a contested namespace', 'a:b-c a-b:c a-b-c', 'a-b-c/y', [OUTSIDE]],
    ['in a contested namespace with a holder', 'a:b-c a-b:c a-b-c=a-b', 'a-b-c/y', []],
    ['below an orphan', 'a: a-x/y a-y=a', 'a-y/z', [OUTSIDE]],
    ['below a loop with no root', 'a: a-x/y a-y/x', 'a-y/z', [OUTSIDE]],
    ['for its own namespace', 'a:x', 'a-x/x', [/^metadata.name: \[paasns-loop\] .* the namespace that it lives in/]],
    ['for one above it', 'a:x a-x/y a-y/z', 'a-z/y', [/\[paasns-loop\] .* "a-y", which "a-z" is stacked on/]],
    ['for one above it by a second path', 'a:x,w a-x/y a-w/y', 'a-y/w', [/\[paasns-loop\]/]],
    ['closing a loop through an orphan', 'a:y a-x/y', 'a-y/x', [/\[paasns-loop\]/]],
    [
      'reviving an orphan that loops',
      'a:y a-x/x',
      'a-y/x',
      [/\[paasns-loop\] This revives the orphaned PaasNS "x" in "a-x"/],
    ],
    [
      'reviving one that takes a namespace over',
      'kube:y kube-x/w kube-w/system kube-system',
      'kube-y/x',
      [/\[namespace-not-adoptable\] This revives the orphaned PaasNS "system" in "kube-w"/],
    ],
    [
      "reviving one that asks for another tenant's namespace, whose PaasNS objects stay unnamed",
      'a:y a-x/b-c a-b:c a-b-c=a-b a-b-c/secret a-secret',
      'a-y/x',
      [
        /already-claimed\] This revives the orphaned PaasNS "b-c"/,
        /not-adoptable\] This revives the orphaned PaasNS "b-c"/,
      ],
    ],
    ['reviving harmless ones that meet', 'a:y a-x/v a-x/w a-v/z a-w/z', 'a-y/x', []],
    ['of exactly 63 characters', 'a:x', `a-x/${long(61)}`, []],
    [
      'of 64',
      'a:x',
      `a-x/${long(62)}`,
      [/\[invalid-namespace-name\] .* has 64 characters.* at most 61 characters, 1 fewer/],
    ],
    ['with a dot', 'a:x', 'a-x/y.z', [/\[invalid-namespace-name\] .* "a-y.z" is no DNS label/]],
    ['for a name that a longer Paas declares', 'a:x a-b:c', 'a-x/b-c', [CLAIMED]],
    ['for a name that a shorter Paas stacks', 'a:x a-x/b-c a-b:y', 'a-b-y/c', [CLAIMED]],
    ["for a name that only a rival's orphan asks for", 'a: a-x/b-c a-b:y', 'a-b-y/c', []],
    [
      'for an existing namespace',
      'kube:x kube-system',
      'kube-x/system',
      [/\[namespace-not-adoptable\] .* kubectl annotate namespace kube-system paasgate.io\/adopt-by=kube$/],
    ],
    [
      "for another's namespace",
      'a:x a-y=secret',
      'a-x/y',
      [/\[namespace-not-adoptable\] (?!.*(secret|annotate)).* Choose another name.$/],
    ],
    ['for a namespace that its Paas holds', 'a:x a-y=a', 'a-x/y', []],
    [
      'moved',
      'a:x,w a-x/y a-y',
      'a-w/y',
      [/^! .*\[duplicate-claim\] "a-y" is also asked for by the PaasNS of this name in "a-x"/],
    ],
    [
      'that is stored already is no excuse for itself',
      'kube:x kube-system kube-x/system',
      'kube-x/system',
      [/\[namespace-not-adoptable\]/],
    ],
    ['in a system namespace that is not held', 'a:x a', 'a/y', [OUTSIDE]],
    ['in one that is', 'a:x a=a', 'a/y', [/^! .*\[paasns-in-system-namespace\] The operator will ignore/]],
  ] as const) {
    says(t, clusterOf(cluster).submit(submitted), expected, name);
  }
});

t.test('the spec of a PaasNS', async (t) => {
  const { submit } = clusterOf(paas('a', { namespaces: ['x'], groups: ['admins', 'developers'] }), 'b:x');
  says(t, submit(paasNs('a-x/y', { paas: 'a', groups: ['admins'] })), [], 'right');
  says(t, submit(paasNs('a-x/y', { paas: '' })), [], 'an empty paas is not set');
  says(t, submit(paasNs('a-x/y', { Paas: 'b' })), [/^spec.paas: \[paasns-wrong-paas\]/], 'the old spelling');
  says(
    t,
    submit(paasNs('a-x/x', { paas: 'b', groups: ['admins', 'Developer', 'constructor'] })),
    [
      'spec.paas: [paasns-wrong-paas] The namespace "a-x" belongs to Paas "a", not to "b". Set spec.paas to "a".',
      'spec.groups[1]: [unknown-group] Paas "a" has no group "Developer". Did you mean "developers"?',
      'spec.groups[2]: [unknown-group] Paas "a" has no group "constructor". Use one of "admins", "developers", or have it added',
      '[paasns-loop]',
    ],
    'every violation at once',
  );
  says(
    t,
    submit(paasNs('b-x/y', { groups: ['a\nb\x1b'] })),
    ['no group "a\\u000ab\\u001b". Remove it here'],
    'text stays text',
  );
});

t.test('an update is judged on what it changes', async (t) => {
  const { submit } = clusterOf(paas('a', { namespaces: ['x'], groups: ['g'] }));
  const old = paasNs('a-x/x', { paas: 'b', groups: ['gone'] });
  says(t, submit(paasNs('a-x/x', { paas: 'b', groups: ['g', 'gone'] }), { old }), [], 'old violations stay');
  says(
    t,
    submit(paasNs('a-x/x', { paas: 'c', groups: ['gone', 'new'] }), { old }),
    ['[paasns-wrong-paas]', 'no group "new"'],
    'new ones do not',
  );
  says(t, submit(paasNs('nowhere/y', { groups: ['any'] }), { old: 'nowhere/y' }), [], 'an orphan stays editable');
  const leaving = paasNs('a-x/y', { groups: ['new'] });
  Object.assign(leaving.metadata, gone);
  says(t, submit(leaving, { old: 'a-x/y' }), [], 'and so does all that is being deleted');
});

t.test('a Paas that is being deleted', async (t) => {
  const { submit } = clusterOf(paas('a', { namespaces: ['x'], metadata: gone }));
  says(
    t,
    submit('a-x/y'),
    [/\[paas-terminating\] Paas "a" is being deleted.* Use another Paas, or wait/],
    'takes no new PaasNS',
  );
  says(t, submit('a-x/y', { old: 'a-x/y' }), [], 'but keeps the old ones editable');
});

t.test('holders', async (t) => {
  const label = { labels: { [`${GROUP}/managed-by-paas`]: 'a' } };
  const adopt = (name: string) => ({ annotations: { 'paasgate.io/adopt-by': name } });
  const owner = (fields) => ({
    ownerReferences: [{ apiVersion: `${GROUP}/v1alpha1`, kind: 'Paas', name: 'a', controller: true, ...fields }],
  });
  for (const [name, metadata, isHeld] of [
    ['a controller', owner({}), true],
    ['an owner that is no controller', owner({ controller: false }), false],
    ['a Paas of another group', owner({ apiVersion: 'example.org/v1' }), false],
    ['another kind of controller, over the label', { ...owner({ kind: 'Tenant' }), ...label }, false],
    ['the label, over the annotation', { ...label, ...adopt('b') }, true],
    ['the annotation', adopt('a'), true],
  ] as const) {
    says(
      t,
      clusterOf('a:x', namespace('a-y', undefined, metadata)).submit('a-x/y'),
      isHeld ? [] : ['[namespace-not-adoptable]'],
      name,
    );
  }
});

t.test('v1alpha1', async (t) => {
  const old = paas('a', { namespaces: ['x', 'off'], capabilities: ['on'] }, 'v1alpha1');
  old.spec.capabilities.off = { enabled: false };
  const { submit } = clusterOf(old, 'a-x');
  says(t, submit('a-on/y'), [], 'an enabled capability has a namespace');
  says(t, submit('a-off/y'), [OUTSIDE], 'a disabled one hides the same name in namespaces');
  says(t, submit(paasNs('a/x', { paas: 'wrong', groups: ['any'] })), [], "the operator's own is always allowed");
  says(
    t,
    submit('a/y'),
    [/^! .* The operator will remove a PaasNS in the system namespace/],
    'any other gets a warning',
  );
  const [rival] = objectsOf('a-x:', 'v1alpha1');
  says(
    t,
    clusterOf('a:x').submit(rival),
    [/^metadata.name: \[namespace-already-claimed\]/],
    'the system namespace is a claim',
  );
  says(t, clusterOf('a:x').submit('a-x:'), [], 'but not in v1alpha2');
  const [indexed] = objectsOf('a:ok,B', 'v1alpha1');
  says(t, clusterOf().submit(indexed), [/^spec.namespaces\[1\]: \[invalid-namespace-name\]/], 'the field has an index');
});

t.test('a disabled capability hides a name only under operator 1.x', async (t) => {
  const cert = paas('cert', { namespaces: ['argocd'] }, 'v1alpha1');
  cert.spec.capabilities.argocd = { enabled: false };
  const { submit } = clusterOf('cert-argocd');
  const takeover = [/^spec.namespaces\[0\]: \[namespace-not-adoptable\]/];
  says(t, submit(cert, { served: 'v1alpha1' }), [], 'which makes no such namespace');
  says(t, submit(cert, { served: 'v1alpha2' }), takeover, 'the conversion keeps the name');
  says(t, submit(cert), takeover, 'and an unknown version may');
  const unconverted = paas('a');
  unconverted.spec.capabilities.off = { enabled: false };
  says(t, clusterOf(unconverted).submit('a-off/y'), [OUTSIDE], 'CRDs without conversion leave `enabled` in v1alpha2');
});

t.test('paas.maxNamespaces', async (t) => {
  const TOO_MANY = /\[too-many-namespaces\] Paas "a" may have 3 namespaces at most/;
  for (const [name, cluster, submitted, old, expected] of [
    ['a PaasNS up to it', 'a:x a-x/y', 'a-y/z', undefined, []],
    ['a PaasNS over it', 'a:x,w a-x/y', 'a-y/z', undefined, [TOO_MANY]],
    ['revived orphans count', 'a:x,w a-y/z', 'a-x/y', undefined, [TOO_MANY]],
    ['a move adds none', 'a:x,w,v a-x/y', 'a-w/y', undefined, [DUPLICATE]],
    ['a Paas up to it', '', 'a:x,y,z', undefined, []],
    ['a Paas over it, with its stack', 'a:x,w a-x/y', 'a:x,w,v', 'a:x,w', [TOO_MANY]],
    ['a Paas that swaps a name', 'a:x,y,z', 'a:x,y,w', 'a:x,y,z', []],
    ['a Paas that is over it can shrink', 'a:v,w,x,y,z', 'a:w,x,y,z', 'a:v,w,x,y,z', []],
  ] as const) {
    says(t, clusterOf(cluster).submit(submitted, { old, settings: { maxNamespaces: 3 } }), expected, name);
  }
});

t.test('a capability without quota', async (t) => {
  const tenant = paas('a', { capabilities: ['sso'] });
  const config = (quotas, active = true) => paasConfig({ capabilities: { sso: { quotas } } }, active);
  says(t, clusterOf(tenant).submit('a-sso/y'), [], 'has a namespace with no PaasConfig');
  says(t, clusterOf(tenant, config({}, false)).submit('a-sso/y'), [], 'or an inactive one');
  says(t, clusterOf(tenant, config({ max: { cpu: 1 } })).submit('a-sso/y'), [], 'or with quota');
  says(t, clusterOf(tenant, config({ defaults: {} })).submit('a-sso/y'), [OUTSIDE], 'else none');
  says(t, clusterOf(tenant, config({}), 'a-sso=a').submit('a-sso/y'), [], 'unless the Paas holds it');
});

t.test('patterns', async (t) => {
  const under = (validations) =>
    clusterOf('a:x', paasConfig({ validations, capabilities: { c9: { quotas: { min: { cpu: 1 } } } } })).submit;
  const both = under({ paasNs: { name: '^[[:alpha:]]+$' }, paas: { namespaceName: '^n' } });
  says(t, both('a-x/y1'), ['The name "y1" does not match this cluster\'s pattern ^[[:alpha:]]+$'], "Go's syntax");
  says(t, both('b:n1,y'), [/^spec.namespaces.y: .* pattern \^n /], 'a Paas has its own');
  says(t, both(paas('b', { capabilities: ['c9'] })), [], 'a capability has none');
  says(t, under({ paas: { namespaceName: '^n' } })('a-x/y'), ['pattern ^n'], 'one stands in for the other');
  says(t, under({ paasNs: { name: '^n' } })('b:y'), ['pattern ^n'], 'both ways');
  says(t, under({ paasNs: { name: 'b' } })('a-x/abc'), [], 'unanchored');
  says(t, under({ paasNs: { name: '(' } })('a-x/y'), [], 'a broken pattern locks nobody out');
  const unmarked = paasConfig({ validations: { paasNs: { name: '^n' } } }, false);
  says(t, clusterOf('a:x', unmarked).submit('a-x/y'), ['pattern ^n'], 'the only PaasConfig counts, active or not');
  says(
    t,
    clusterOf('a:x', unmarked, { ...unmarked, metadata: { name: 'b' } }).submit('a-x/y'),
    [],
    'but not one of two',
  );
});

t.test('a Paas', async (t) => {
  for (const [name, cluster, submitted, old, expected] of [
    ['with free names', 'b:x', 'a:x,y', undefined, []],
    ['with a claimed name', 'a-b:c', 'a:x,b-c', undefined, [/^spec.namespaces.b-c: \[namespace-already-claimed\]/]],
    ['with an existing namespace', 'kube-system', 'kube:system', undefined, ['[namespace-not-adoptable]']],
    ['with no room for a name', '', `${long(62)}:x`, undefined, ['Give the Paas a shorter name']],
    [
      'revives a loop',
      'a-x/y a-y/x',
      'a:x',
      undefined,
      [/^spec.namespaces.x: \[paasns-loop\] This revives the orphaned PaasNS "x" in "a-y"/],
    ],
    ['keeps an old collision', 'a:b-c a-b:c', 'a:b-c,y', 'a:b-c', []],
    [
      'revives an orphan that collides',
      'a: a-x/b-c a-b:c',
      'a:x',
      'a:',
      [/^spec.namespaces.x: \[namespace-already-claimed\] This revives the orphaned PaasNS "b-c" in "a-x"/],
    ],
    [
      'takes a name over from a PaasNS',
      'a:x a-x/y a-y',
      'a:x,y',
      'a:x',
      [/^! .*"a-y" is also asked for by a PaasNS in "a-x"/],
    ],
    [
      'drops a name with a stack',
      'a:x,w a-x/y a-y/z',
      'a:w',
      'a:x,w',
      [/^! \[stacked-namespaces-lost\] Dropping "a-x" also deletes 2 stacked namespaces: a-y, a-z$/],
    ],
    ['drops one whose stack is held twice', 'a:x,w a-x/y a-w/y', 'a:w', 'a:x,w', []],
    [
      "drops one that only the operator's own PaasNS still asks for",
      'a:x a=a a/x a-x/y',
      'a:',
      'a:x',
      ['1 stacked namespace: a-y'],
    ],
  ] as const) {
    says(t, clusterOf(cluster).submit(submitted, { old }), expected, name);
  }
});

t.test('a deletion is never denied, and warns of what goes with it', async (t) => {
  const remove = (cluster: string, object: string) => clusterOf(cluster).submit(object, { isDeletion: true });
  says(
    t,
    remove('a:x a-x/y a-y/z', 'a-x/y'),
    ['! [stacked-namespaces-lost] Deleting PaasNS "y" also deletes 1 stacked namespace: a-z'],
    'a stack',
  );
  says(t, remove('a:x a-x/y a-y/z a-z/y', 'a-x/y'), ['1 stacked namespace: a-z'], 'a loop does not hold itself up');
  says(t, remove('a:x,w a-x/y a-w/y a-y/z', 'a-x/y'), [], 'the end of a move');
  says(t, remove('nowhere/y', 'nowhere/y'), [], 'an orphan');
  says(t, remove('a:x a-x/y', 'a:x'), ['Deleting Paas "a" also deletes 1 stacked namespace: a-y'], 'a Paas');
});

t.test('modes and exemptions', async (t) => {
  const { submit } = clusterOf();
  const softened = [/^! .*\[paasns-outside-hierarchy\] Would be denied: /];
  const settings = { exempt: { users: ['velero'], groups: ['restorers'] } };
  says(t, submit('x/y', { settings: { mode: 'warn' } }), softened, 'warn');
  const off = new PaasHandler(withDefaults({ paas: { mode: 'off' } }).paas, { cache: { inventory: inventoryOf() } });
  t.strictSame(off.review(review(paasNs('x/y')).request, Infinity), { outcome: 'ignored', warnings: [], patch: [] });
  says(t, submit('x/y', { settings, user: { username: 'velero' } }), softened, 'an exempt user');
  says(t, submit('x/y', { settings, user: { username: 'jo', groups: ['restorers'] } }), softened, 'an exempt group');
  says(t, submit('x/y', { settings, user: { username: 'restorers', groups: ['velero'] } }), [OUTSIDE], 'anyone else');
  t.strictSame(
    submit('x/y', { settings: { mode: 'warn' } }).violations,
    [],
    'only a violation denies and leaves an Event',
  );
});

t.test("an Event holds none of the request's text", async (t) => {
  const { violations } = clusterOf('a:x').submit(
    paasNs('a-x/y', { paas: 'call 555-0100', groups: ['visit example.org'] }),
  );
  t.strictSame(
    [summarizeDenial(violations)],
    [
      'paasgate denied this PaasNS: [paasns-wrong-paas] spec.paas is not the Paas that this namespace belongs to; [unknown-group] spec.groups names a group that the Paas does not have',
    ],
  );
});
