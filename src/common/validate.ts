import type { ErrorObject, ValidateFunction } from 'ajv';
import { InputError } from './errors.ts';
import { fieldName, type FieldPath, quote } from './text.ts';

/** Input that does not fit its schema. */
export class ShapeError extends InputError {
  constructor(
    readonly path: FieldPath,
    problem: string,
    /** The JSON type that belongs there, if the value has another. */
    readonly wantedType?: string,
    readonly missingKey?: string,
  ) {
    super(`${fieldName(path) || 'the top level'} ${problem}`);
  }
}

/** Returns `value` as it is, or throws a ShapeError. `at` is where the value stands in a larger input. */
export function validate<Valid>(isValid: ValidateFunction<Valid>, value: unknown, at: FieldPath = []): Valid {
  if (isValid(value)) return value;
  const [error] = isValid.errors as [ErrorObject];
  const steps = error.instancePath.split('/').slice(1);
  const path = steps.map((step) => (/^\d+$/.test(step) ? Number(step) : step.replace(/~1/g, '/').replace(/~0/g, '~')));
  const { type, missingProperty } = error.params as Record<string, string | undefined>;
  throw new ShapeError([...at, ...path], describe(error), type, missingProperty);
}

function describe({ keyword, params, message = 'is not valid' }: ErrorObject): string {
  switch (keyword) {
    case 'additionalProperties':
      return `has the unknown key ${quote(params.additionalProperty as string)}`;
    case 'enum':
      return `must be one of: ${(params.allowedValues as string[]).join(', ')}`;
    case 'const':
      return `must be ${params.allowedValue as string}`;
    default:
      return message;
  }
}
