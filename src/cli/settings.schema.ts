import { arrayOf, boolean, compile, integer, mapOf, object, string } from '../common/schema.ts';
import { MAX_GROUP } from '../policy/fsgroup/markers.ts';
import type { SettingsFile } from '../policy/settings.ts';

const only = (properties: Record<string, object>): object => ({ ...object(properties), additionalProperties: false });
const mode = { enum: ['enforce', 'warn', 'off'] };
const names = arrayOf(string);
const HOST = '[a-z0-9.-]+(:[0-9]+)?';
const quantities = mapOf({ type: ['string', 'number'] });
const limit = {
  ...only({
    type: { enum: ['Container', 'Pod', 'PersistentVolumeClaim'] },
    default: quantities,
    defaultRequest: quantities,
    min: quantities,
    max: quantities,
    maxLimitRequestRatio: quantities,
  }),
  required: ['type'],
};
// A mistyped key in a rule would open it to all, so the keys are checked down to where one is left out.
const selector = only({ matchLabels: mapOf(string), matchExpressions: arrayOf(object({})) });
const peers = arrayOf(only({ podSelector: selector, namespaceSelector: selector, ipBlock: object({}) }));
const ports = arrayOf(only({ port: { type: ['integer', 'string'] }, endPort: integer, protocol: string }));
const networkPolicy = only({
  podSelector: selector,
  policyTypes: arrayOf({ enum: ['Ingress', 'Egress'] }),
  ingress: arrayOf(only({ from: peers, ports })),
  egress: arrayOf(only({ to: peers, ports })),
});

export const isSettingsFile = compile<SettingsFile>(
  only({
    paas: only({ mode, exempt: only({ users: names, groups: names }), maxNamespaces: { ...integer, minimum: 1 } }),
    fsGroup: only({
      mode,
      default: { ...integer, minimum: 0, maximum: MAX_GROUP },
      addChangePolicy: boolean,
      skipDrivers: names,
      mountGroupDrivers: names,
      nonRootImages: names,
      registries: arrayOf({ ...string, pattern: `^${HOST}$` }),
      mirrors: mapOf({ ...string, pattern: `^${HOST}(/[a-z0-9._-]+)*$` }),
      dockerConfigFile: string,
    }),
    namespaces: only({
      labels: mapOf(string),
      annotations: mapOf(string),
      limitRange: { ...only({ limits: arrayOf(limit) }), required: ['limits'] },
      networkPolicies: mapOf(networkPolicy),
    }),
  }),
);
