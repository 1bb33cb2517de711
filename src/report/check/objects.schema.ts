// No API server has validated the objects in files, so these schemas cover each field that `check` reads.
import type { V1ObjectMeta } from '@kubernetes/client-node';
import { MAX_NAME_LENGTH } from '../../common/names.ts';
import { arrayOf, boolean, compile, mapOf, object, string } from '../../common/schema.ts';
import { claimSpec, metadata } from '../../policy/fsgroup/shapes.ts';

export interface KubeObject {
  apiVersion: string;
  kind: string;
  metadata: V1ObjectMeta;
  spec?: object;
  status?: object;
}

const name = { ...string, maxLength: MAX_NAME_LENGTH };
const owner = object({ apiVersion: string, kind: string, name: string, controller: boolean }, [
  'apiVersion',
  'kind',
  'name',
]);
const fullMetadata = {
  allOf: [metadata, object({ name, namespace: name, ownerReferences: arrayOf(owner) })],
};

export const isObject = compile<KubeObject>(
  object({ apiVersion: string, kind: string, metadata: fullMetadata, spec: object({}) }, ['apiVersion', 'metadata']),
);

export const isClaim = compile(object({ spec: claimSpec }));

export const isPersistentVolume = compile(
  object({
    spec: object({
      storageClassName: string,
      volumeMode: string,
      accessModes: arrayOf(string),
      capacity: object({ storage: { type: ['string', 'number'] } }),
      claimRef: object({ namespace: string, name: string, uid: string }),
      csi: object({ driver: string, fsType: string }, ['driver']),
    }),
  }),
);

export const isStorageClass = compile(object({ provisioner: string, parameters: mapOf(string) }, ['provisioner']));

export const isCsiDriver = compile(
  object({ spec: object({ fsGroupPolicy: { enum: ['File', 'None', 'ReadWriteOnceWithFSType'] } }) }),
);

export const isPaasConfig = compile(
  object({
    spec: object({
      capabilities: mapOf(object({ quotas: object({ defaults: object({}), min: object({}), max: object({}) }) })),
      validations: mapOf(mapOf(string)),
    }),
    status: object({ conditions: arrayOf(object({ type: string, status: string })) }),
  }),
);
