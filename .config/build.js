// Bundles the command. Each dynamic import becomes a chunk, so a command loads only what it uses.
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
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

/** Leaves out what libraries load for features that are not used. That saves memory, and time at each start. */
const leaveOutUnused = {
  name: 'leave-out-unused',
  setup(bundler) {
    const leftOut = { path: 'unused', namespace: 'unused' };
    // Of the Kubernetes client only the kubeconfig loader is used, never its API calls.
    bundler.onResolve({ filter: /^([.].*[.]js|node-fetch)$/ }, ({ path, resolveDir }) => {
      if (!resolveDir.includes('@kubernetes/client-node')) return undefined;
      return path === 'node-fetch' ? leftOut : { path: join(resolveDir, path), sideEffects: false };
    });
    // No route has a schema, and no request is injected.
    bundler.onResolve({ filter: /^(@fastify\/.*-compiler|light-my-request)$/ }, () => leftOut);
    // No subcommand is a program of its own.
    bundler.onResolve({ filter: /^node:child_process$/ }, ({ resolveDir }) =>
      resolveDir.endsWith('commander/lib') ? leftOut : undefined,
    );
    bundler.onLoad({ filter: /^/, namespace: 'unused' }, () => ({ contents: 'module.exports = {};' }));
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
  plugins: [precompileSchemas, leaveOutUnused],
});

// Only ES modules can be split, but Node starts CommonJS much sooner. So each chunk is converted afterwards.
rmSync('dist', { recursive: true, force: true });
mkdirSync('dist');
writeFileSync('dist/package.json', '{ "type": "commonjs" }\n');
for (const { path, text } of outputFiles) {
  const asCommonJs = { ...common, format: 'cjs', banner: '"use strict";', supported: { 'dynamic-import': false } };
  const content = path.endsWith('.js') ? (await transform(text, asCommonJs)).code : text;
  writeFileSync(path, content, { mode: text.startsWith('#!') ? 0o755 : 0o644 });
}
