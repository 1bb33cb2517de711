// For *.schema.ts files only. The build replaces those with ajv's generated code, so no command compiles at start.
import { Ajv, type SchemaObject, type ValidateFunction } from 'ajv';

export const ajvOptions = { allowUnionTypes: true };
const ajv = new Ajv(ajvOptions);

export function compile<Valid>(schema: SchemaObject): ValidateFunction<Valid> {
  return ajv.compile<Valid>(schema);
}

export const string = { type: 'string' };
export const integer = { type: 'integer' };
export const boolean = { type: 'boolean' };

/** Fields that are not listed pass unseen. */
export function object(properties: Record<string, SchemaObject>, required: string[] = []): SchemaObject {
  return { type: 'object', properties, required };
}

export function arrayOf(items: SchemaObject): SchemaObject {
  return { type: 'array', items };
}

export function mapOf(values: SchemaObject): SchemaObject {
  return { type: 'object', additionalProperties: values };
}

export function orNull(schema: SchemaObject): SchemaObject {
  return { ...schema, nullable: true };
}
