function noSchemas(): never {
  throw new Error('no route has a schema');
}

/** Reviews are checked by validators that were compiled at build time, so Fastify need not load its own compilers. */
export const WITHOUT_COMPILERS = {
  schemaController: { compilersFactory: { buildValidator: noSchemas, buildSerializer: noSchemas } },
};
