import t from 'tap';
import { limitsUnder } from '../../../src/policy/provisioning/limit-range.ts';
import { withNamespaceDefaults } from '../../../src/policy/provisioning/settings.ts';

const CASES = [
  ['a quota on counts needs none', { pods: '10' }, undefined, undefined],
  ['one on requests needs only a request', { cpu: '8' }, undefined, { defaultRequest: { cpu: '100m' } }],
  [
    'one on limits needs both',
    { 'limits.cpu': '8', 'limits.memory': '16Gi' },
    undefined,
    { default: { cpu: '500m', memory: '512Mi' }, defaultRequest: { cpu: '100m', memory: '128Mi' } },
  ],
  [
    'four containers fit in a small quota',
    { 'limits.memory': '256Mi' },
    undefined,
    { default: { memory: '64Mi' }, defaultRequest: { memory: '64Mi' } },
  ],
  ["the admin's default stands", { 'limits.cpu': '8' }, { default: { cpu: '2' } }, { default: { cpu: '2' } }],
  [
    "no default is below the admin's minimum",
    { 'limits.cpu': '8' },
    { min: { cpu: '1' } },
    { min: { cpu: '1' }, default: { cpu: '1' }, defaultRequest: { cpu: '1' } },
  ],
];

const forContainers = (limit?: object) => (limit ? [{ type: 'Container', ...limit }] : []);

for (const [name, total, given, expected] of CASES) {
  const settings = withNamespaceDefaults({ limitRange: { limits: forContainers(given) } });
  t.strictSame(limitsUnder(total, settings), forContainers(expected), name);
}
