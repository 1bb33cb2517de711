// The chart's values. `make manifests` writes this to values.schema.json, with the settings as paasgate checks them.
import { isSettingsFile } from '../../../src/cli/settings.schema.ts';
import { arrayOf, boolean, integer, mapOf, object, string } from '../../../src/common/schema.ts';
import { PRESETS } from '../../../src/node-age/presets.ts';

const only = (properties) => ({ type: 'object', properties, additionalProperties: false });
const matching = (pattern: string) => ({ ...string, pattern });
const objects = arrayOf(object({}));
const certificates = matching('^$|-----BEGIN CERTIFICATE-----');
const quantities = mapOf({ type: ['string', 'number'] });
const resources = only({ requests: quantities, limits: quantities });
const server = { replicas: { ...integer, minimum: 0 }, resources, extraArgs: arrayOf(string) };
const peers = arrayOf(only({ ipBlock: object({}), namespaceSelector: object({}), podSelector: object({}) }));

// Helm reads a bare `off` as false.
const settings = JSON.parse(JSON.stringify(isSettingsFile.schema).replaceAll('"warn","off"]', '"warn","off",false]'));

export const valuesSchema = {
  $schema: 'http://json-schema.org/draft-07/schema#',
  ...only({
    image: only({
      repository: matching('^([^@/\\s]+/)*[^@/:\\s]+$'),
      tag: matching('^[\\w.-]*$'),
      digest: matching('^(sha256:[0-9a-f]{64})?$'),
      pullPolicy: { enum: ['Always', 'IfNotPresent', 'Never'] },
    }),
    imagePullSecrets: arrayOf(only({ name: string })),
    warn: boolean,
    settings,
    holdPods: boolean,
    secretPath: { ...only({ seed: matching('^(\\S{32,})?$'), required: boolean }), required: ['required'] },
    caBundle: certificates,
    clientCA: certificates,
    ...server,
    extraEnv: objects,
    extraVolumes: objects,
    extraVolumeMounts: objects,
    nodeSelector: mapOf(string),
    tolerations: objects,
    affinity: object({}),
    priorityClassName: string,
    podAnnotations: mapOf(string),
    networkPolicy: only({ enabled: boolean, webhookFrom: peers, metricsFrom: peers }),
    // An empty list of names in an RBAC rule stands for every name.
    controller: {
      ...only({ enabled: boolean, bindableRoles: { ...arrayOf(string), minItems: 1 }, ...server }),
      required: ['bindableRoles'],
    },
    monitoring: only({ enabled: boolean, labels: mapOf(string) }),
    audit: only({ enabled: boolean, schedule: string, resources }),
    nodeAge: only({
      enabled: boolean,
      distro: { enum: Object.keys(PRESETS) },
      dailySave: boolean,
      extraArgs: arrayOf(string),
    }),
    // A parent chart passes these down.
    global: object({}),
    enabled: boolean,
  }),
};
