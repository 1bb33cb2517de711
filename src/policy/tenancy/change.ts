import type { ValidateFunction } from 'ajv';
import { validate } from '../../common/validate.ts';
import { type Paas, type PaasNs, readPaas, readPaasNs } from './model.ts';
import { isPaas, isPaasNs } from './objects.schema.ts';

/** On a deletion, `object` is the one that goes. Only an update has an `old` one, which is what is stored now. */
type Write<Model> =
  { operation: 'CREATE' | 'DELETE'; object: Model; old?: never } | { operation: 'UPDATE'; object: Model; old: Model };

export type Change = ({ kind: 'Paas' } & Write<Paas>) | ({ kind: 'PaasNS' } & Write<PaasNs>);

/** The objects of a write, as an admission request carries them. */
type Request = { operation: string; namespace?: string } & Partial<Record<'object' | 'oldObject', unknown>>;

/** Throws a ShapeError. `servedVersion` is the cluster's best version of Paas. */
export function readChange(kind: Change['kind'], request: Request, servedVersion = 'unknown'): Change {
  return kind === 'Paas'
    ? { kind, ...readWrite(request, isPaas, (object) => readPaas(object, servedVersion)) }
    : { kind, ...readWrite(request, isPaasNs, (object) => readPaasNs(object, request.namespace ?? '')) };
}

function readWrite<Raw, Model>(
  request: Request,
  isValid: ValidateFunction<Raw>,
  read: (raw: Raw) => Model,
): Write<Model> {
  const { operation } = request;
  const model = (field: 'object' | 'oldObject'): Model => read(validate(isValid, request[field], ['request', field]));
  if (operation === 'DELETE') return { operation, object: model('oldObject') };
  if (operation === 'UPDATE') return { operation, object: model('object'), old: model('oldObject') };
  return { operation: 'CREATE', object: model('object') };
}
