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

rmSync('dist', { recursive: true, force: true });
await build({
  entryPoints: { paasgate: 'src/cli/main.ts' },
  outdir: 'dist',
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'node',
  target: 'node20.19',
  minifyWhitespace: true,
  legalComments: 'linked',
  plugins: [precompileSchemas, slimClient],
  // Bundled CommonJS libraries still call require() for Node's own modules.
  banner: {
    js: "import{createRequire as __createRequire}from'node:module';const require=__createRequire(import.meta.url);",
  },
  logLevel: 'warning',
});
