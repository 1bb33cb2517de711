// The fields that are read of a Pod. A mutating webhook sees it before the API server has validated it.
import type { V1Pod, V1StatefulSet } from '@kubernetes/client-node';
import { arrayOf, boolean, compile, integer, object, orNull, string } from '../../common/schema.ts';
import { claimSpec, metadata } from './shapes.ts';

/** Each costs the policy time and memory. A node attaches a few hundred at most. */
const MAX_VOLUMES = 5000;

const identity = { runAsUser: integer, runAsGroup: integer, runAsNonRoot: boolean };
const container = object({
  name: string,
  image: string,
  restartPolicy: string,
  securityContext: object({
    ...identity,
    privileged: boolean,
    capabilities: object({ add: arrayOf(string), drop: arrayOf(string) }),
  }),
  volumeMounts: arrayOf(object({ name: string, readOnly: boolean })),
});
const owner = object({ apiVersion: string, kind: string, name: string, uid: string, controller: boolean });
const items = arrayOf(object({ mode: integer }));
const files = object({ defaultMode: integer, items });
const volume = object({
  name: string,
  persistentVolumeClaim: object({ claimName: string, readOnly: boolean }, ['claimName']),
  ephemeral: object({ volumeClaimTemplate: object({ metadata, spec: claimSpec }) }),
  csi: object({ driver: string, fsType: string, readOnly: boolean }, ['driver']),
  secret: files,
  configMap: files,
  downwardAPI: files,
  projected: object({
    defaultMode: integer,
    sources: orNull(arrayOf(object({ secret: files, configMap: files, downwardAPI: files }))),
  }),
});

export const isPod = compile<V1Pod>(
  object({
    metadata: { allOf: [metadata, object({ ownerReferences: arrayOf(owner) })] },
    spec: object({
      os: object({ name: string }),
      hostUsers: boolean,
      automountServiceAccountToken: boolean,
      securityContext: object({ ...identity, fsGroup: integer, fsGroupChangePolicy: string }),
      containers: orNull(arrayOf(container)),
      initContainers: arrayOf(container),
      volumes: { ...arrayOf(volume), maxItems: MAX_VOLUMES },
    }),
  }),
);

/** The fields that are read of a workload, beside its Pod template. */
export const isWorkload = compile<V1StatefulSet>(
  object({
    metadata,
    spec: object({
      replicas: integer,
      ordinals: object({ start: { ...integer, minimum: 0, maximum: 2 ** 31 - 1 } }),
      volumeClaimTemplates: { ...arrayOf(object({ metadata, spec: claimSpec })), maxItems: MAX_VOLUMES },
    }),
  }),
);
