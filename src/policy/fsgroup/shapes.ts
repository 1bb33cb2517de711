// Parts that several *.schema.ts files share; those may export only validators.
import { arrayOf, mapOf, object, orNull, string } from '../../common/schema.ts';

export const metadata = object({
  name: string,
  generateName: string,
  labels: mapOf(string),
  annotations: mapOf(string),
});

const dataSource = object({ apiGroup: orNull(string), kind: string, name: string, namespace: string });

export const claimSpec = object({
  storageClassName: string,
  volumeName: string,
  volumeMode: string,
  dataSource,
  dataSourceRef: dataSource,
  accessModes: arrayOf(string),
  resources: object({ requests: object({ storage: { type: ['string', 'number'] } }) }),
});
