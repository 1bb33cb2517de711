import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import typescript from 'typescript-eslint';

// Imports go one way: each folder of src/ may use only the folders listed for it.
const layers = {
  common: [],
  policy: ['common'],
  kube: ['common'],
  registry: ['common', 'policy'],
  cache: ['common', 'policy', 'kube'],
  controllers: ['common', 'policy', 'kube', 'cache'],
  webhook: ['common', 'policy', 'kube', 'cache', 'registry', 'controllers'],
  report: ['common', 'policy', 'kube', 'cache', 'registry'],
  'node-age': ['common'],
};

/** Each entry of `layers` has files at its top, and one folder down. */
const DEPTHS = [
  { files: '*.ts', up: '\\.\\./' },
  { files: '*/**', up: '\\.\\./\\.\\./' },
];

// A policy does no I/O, so it gets only types from the client, the pattern engine and a memo, and none of these.
const impureImports = [
  { regex: '^(?!\\.|(re2js|lru-cache)$)', allowTypeImports: true, message: 'A policy does no I/O.' },
  {
    regex: '/common/(metrics|read-text|timing|token-bucket)\\.ts$',
    message: 'A policy does no I/O, and has no clock.',
  },
];
const impureSyntax = [
  { selector: 'NewExpression[callee.name="Date"][arguments.length=0]', message: 'The time is a fact.' },
];

// A folder that is not listed above may import no other.
const layerRules = [['!(cli)', []], ...Object.entries(layers)].flatMap(([layer, allowed]) =>
  DEPTHS.map(({ files, up }) => {
    const isPure = layer === 'policy';
    const message = `This folder may import only: ${['itself', ...allowed].join(', ')}.`;
    const forbidden = `^${up}(?!(${allowed.join('|')})/)|^\\./\\.\\./|\\w/\\.\\./`;
    // no-restricted-imports does not see import().
    const dynamic = {
      selector: 'ImportExpression:not([source.value=/^\\.\\W[-\\w]+\\.ts$/])',
      message: 'import() may load only a file of the same folder.',
    };
    return {
      files: [`src/${layer}/${files}`],
      rules: {
        'no-restricted-imports': [
          'error',
          { patterns: [{ regex: forbidden, message }, ...(isPure ? impureImports : [])] },
        ],
        'no-restricted-syntax': ['error', dynamic, ...(isPure ? impureSyntax : [])],
      },
    };
  }),
);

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
      '@typescript-eslint/no-confusing-void-expression': ['error', { ignoreArrowShorthand: true }],
      // The Kubernetes client declares plain JSON as classes.
      '@typescript-eslint/no-unsafe-class-instance-assignment': 'off',
      '@typescript-eslint/no-misused-spread': 'off',
      complexity: ['error', { max: 15, variant: 'modified' }],
      'max-depth': ['error', 3],
      'max-lines': ['error', 250],
    },
  },
  layerRules,
  {
    files: ['src/policy/**'],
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
