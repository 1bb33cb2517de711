// Bundles the command. Each dynamic import becomes a chunk, so a command loads only what it uses.
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { Ajv } from 'ajv';
import standalone from 'ajv/dist/standalone/index.js';
import { build, transform } from 'esbuild';
import { ajvOptions } from '../src/common/schema.ts';

/** Replaces each *.schema.ts, which exports only validators and types, with the code that ajv generates for it. */
const precompileSchemas = {
  name: 'precompile-schemas',
  setup(bundler) {
    bundler.onLoad({ filter: /[.]schema[.]ts$/ }, async ({ path }) => {
      const validators = Object.entries(await import(pathToFileURL(path).href));
      const ajv = new Ajv({ ...ajvOptions, code: { source: true, esm: true, optimize: 2 } });
      for (const [name, { schema }] of validators) ajv.addSchema(schema, name);
      const names = Object.fromEntries(validators.map(([name]) => [name, name]));
      return { contents: standalone(ajv, names), resolveDir: dirname(path) };
    });
  },
};

/** client-node does not declare that its modules only export, so esbuild would keep all of them for one class. */
const dropUnusedModules = {
  name: 'drop-unused-modules',
  setup(bundler) {
    bundler.onResolve({ filter: /^[.]/ }, ({ path, importer }) =>
      importer.includes('client-node') ? { path: resolve(dirname(importer), path), sideEffects: false } : undefined,
    );
  },
};

const common = {
  platform: 'node',
  target: 'node20.19',
  minifyWhitespace: true,
  minifySyntax: true,
  logLevel: 'warning',
};

const { outputFiles } = await build({
  ...common,
  entryPoints: { paasgate: 'src/cli/main.ts' },
  bundle: true,
  outdir: 'dist',
  write: false,
  splitting: true,
  format: 'esm',
  legalComments: 'linked',
  // client-node loads Node's own punycode, which warns on each start. The warning names this package as the cure.
  alias: { punycode: 'punycode/' },
  plugins: [precompileSchemas, dropUnusedModules],
});

// Only ES modules can be split, but Node starts CommonJS much sooner. So each chunk is converted afterwards.
rmSync('dist', { recursive: true, force: true });
mkdirSync('dist');
writeFileSync('dist/package.json', '{ "type": "commonjs" }\n');
for (const { path, text } of outputFiles) {
  const asCommonJs = {
    ...common,
    logLevel: 'error',
    format: 'cjs',
    banner: '"use strict";',
    supported: { 'dynamic-import': false },
  };
  const content = path.endsWith('.js') ? (await transform(text, asCommonJs)).code : text;
  writeFileSync(path, content, { mode: text.startsWith('#!') ? 0o755 : 0o644 });
}
