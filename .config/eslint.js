import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import typescript from 'typescript-eslint';

// Imports go one way: each folder of src/ may use only the folders listed for it.
const layers = {
  common: [],
  admission: ['common'],
  paas: ['common', 'admission'],
  fsgroup: ['common', 'admission'],
  cluster: ['common'],
  server: ['common', 'admission'],
  settings: ['common', 'paas', 'fsgroup'],
  facts: ['common', 'paas', 'fsgroup', 'cluster'],
  webhook: ['common', 'admission', 'paas', 'fsgroup', 'cluster', 'facts'],
  manifests: ['common'],
  survey: ['common', 'admission', 'paas', 'fsgroup', 'cluster', 'facts'],
  check: ['common', 'admission', 'paas', 'fsgroup', 'cluster', 'facts', 'settings', 'survey', 'manifests'],
  audit: ['common', 'admission', 'paas', 'fsgroup', 'cluster', 'facts', 'settings', 'survey'],
  'node-age': ['common'],
};
const pureLayers = ['admission', 'paas', 'fsgroup'];

const layerRules = Object.entries(layers).map(([layer, allowed]) => ({
  files: [`src/${layer}/**`],
  rules: {
    'no-restricted-imports': [
      'error',
      {
        patterns: [
          {
            regex: `^\\.\\./(?!(${allowed.join('|')})/)`,
            message: `src/${layer} may import only: ${allowed.join(', ') || 'itself'}.`,
          },
          ...(pureLayers.includes(layer) ? [{ regex: '^node:', message: 'A policy does no I/O.' }] : []),
        ],
      },
    ],
  },
}));

export default defineConfig(
  { ignores: ['dist', '.tap', '.tools'] },
  js.configs.recommended,
  { files: ['test/**'], extends: [typescript.configs.recommended] },
  {
    files: ['src/**'],
    extends: [typescript.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/restrict-template-expressions': ['error', { allowNumber: true }],
      // The Kubernetes client declares plain JSON as classes.
      '@typescript-eslint/no-unsafe-class-instance-assignment': 'off',
      complexity: ['error', { max: 15, variant: 'modified' }],
      'max-depth': ['error', 3],
      'max-lines': ['error', 250],
    },
  },
  layerRules,
  {
    files: pureLayers.map((layer) => `src/${layer}/**`),
    rules: {
      'no-restricted-globals': ['error', 'process', 'fetch', 'performance', 'setTimeout', 'setInterval'],
      'no-restricted-properties': [
        'error',
        { object: 'Date', property: 'now', message: 'The time is a fact.' },
        { object: 'Math', property: 'random' },
      ],
    },
  },
);
