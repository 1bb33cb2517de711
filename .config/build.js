// Bundles the command. Each dynamic import becomes a chunk, so a command loads only what it uses.
import { rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { Ajv } from 'ajv';
import standalone from 'ajv/dist/standalone/index.js';
import { build } from 'esbuild';
import { ajvOptions } from '../src/common/schema.ts';

/** Replaces each *.schema.ts, which exports only validators and types, with the code that ajv generates for it. */
const precompileSchemas = {
  name: 'precompile-schemas',
  setup(bundler) {
    bundler.onLoad({ filter: /[.]schema[.]ts$/ }, async ({ path }) => {
      const validators = Object.entries(await import(pathToFileURL(path).href));
      const ajv = new Ajv({ ...ajvOptions, code: { source: true, esm: true } });
      for (const [name, { schema }] of validators) ajv.addSchema(schema, name);
      const names = Object.fromEntries(validators.map(([name]) => [name, name]));
      return { contents: standalone(ajv, names), resolveDir: dirname(path) };
    });
  },
};

const STAND_INS = {
  // The client's API calls, which use it, are never made. It also prints a deprecation warning on Node 24.
  'node-fetch': 'module.exports = {};',
  // An import reads every export, and one of those loads Node's whole WebSocket client.
  'node:http': "module.exports = require('http');",
};

/** Of the Kubernetes client only the kubeconfig loader is used. Leaving out the rest saves about 10 MiB at run time. */
const slimClient = {
  name: 'slim-client',
  setup(bundler) {
    bundler.onResolve({ filter: /^([.].*[.]js|node-fetch|node:http)$/ }, ({ path, resolveDir }) => {
      if (!resolveDir.includes('@kubernetes/client-node')) return undefined;
      return path in STAND_INS ? { path, namespace: 'stand-in' } : { path: join(resolveDir, path), sideEffects: false };
    });
    bundler.onLoad({ filter: /^/, namespace: 'stand-in' }, ({ path }) => ({ contents: STAND_INS[path] }));
  },
};

/** Most runs never meet a PaasConfig's pattern, so the engine is a file of its own, loaded on first use. */
const lazyRe2 = {
  name: 'lazy-re2',
  setup(bundler) {
    const contents =
      "const file = './re2js.cjs'; export const RE2JS = { compile: (pattern) => require(file).RE2JS.compile(pattern) };";
    bundler.onResolve({ filter: /^re2js$/ }, ({ path }) => ({ path, namespace: 'lazy' }));
    bundler.onLoad({ filter: /^/, namespace: 'lazy' }, () => ({ contents }));
  },
};

const common = {
  bundle: true,
  platform: 'node',
  target: 'node20.19',
  minifyWhitespace: true,
  legalComments: 'linked',
  logLevel: 'warning',
};

rmSync('dist', { recursive: true, force: true });
await build({
  ...common,
  entryPoints: { paasgate: 'src/cli/main.ts' },
  outdir: 'dist',
  splitting: true,
  format: 'esm',
  plugins: [precompileSchemas, slimClient, lazyRe2],
  // Bundled CommonJS libraries still call require() for Node's own modules.
  banner: {
    js: "import{createRequire as __createRequire}from'node:module';const require=__createRequire(import.meta.url);",
  },
});
await build({ ...common, entryPoints: ['re2js'], outfile: 'dist/re2js.cjs' });
