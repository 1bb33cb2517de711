import { MAX_LABEL_LENGTH, MAX_NAME_LENGTH } from '../common/names.ts';
import { arrayOf, boolean, compile, object, orNull, string } from '../common/schema.ts';
import type { User } from '../policy/tenancy/policy.ts';

export interface AdmissionRequest {
  uid: string;
  resource: { group: string; resource: string };
  subResource?: string;
  operation: 'CREATE' | 'UPDATE' | 'DELETE' | 'CONNECT';
  namespace?: string;
  userInfo?: User;
  dryRun?: boolean;
  /** Each handler checks the fields that it reads. */
  object?: object | null;
  oldObject?: object | null;
}

export interface AdmissionReview {
  apiVersion: 'admission.k8s.io/v1';
  kind: 'AdmissionReview';
  request: AdmissionRequest;
}

const name = { ...string, maxLength: MAX_NAME_LENGTH };

export const isReview = compile<AdmissionReview>(
  object(
    {
      apiVersion: { const: 'admission.k8s.io/v1' },
      kind: { const: 'AdmissionReview' },
      request: object(
        {
          uid: { ...name, minLength: 1 },
          resource: object({ group: name, resource: name }, ['group', 'resource']),
          subResource: name,
          operation: { enum: ['CREATE', 'UPDATE', 'DELETE', 'CONNECT'] },
          // The namespace goes into the paths of API calls.
          namespace: { ...string, pattern: `^[-a-z0-9]{0,${MAX_LABEL_LENGTH}}$` },
          userInfo: object({ username: string, groups: arrayOf(string) }),
          dryRun: boolean,
          object: orNull(object({})),
          oldObject: orNull(object({})),
        },
        ['uid', 'resource', 'operation'],
      ),
    },
    ['apiVersion', 'kind', 'request'],
  ),
);
