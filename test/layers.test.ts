import { ESLint } from 'eslint';
import t from 'tap';
import typescript from 'typescript-eslint';
import { root } from './support/processes.ts';

const eslint = new ESLint({
  cwd: root,
  overrideConfigFile: '.config/eslint.js',
  overrideConfig: typescript.configs.disableTypeChecked,
  ruleFilter: ({ ruleId }) => ruleId.startsWith('no-restricted-'),
});

t.test('the lint rules keep imports one way, and policies pure', async (t) => {
  for (const [folder, code, problems] of [
    ['policy', "import '../common/text.ts';", 0],
    ['policy', "import type { V1Pod } from '@kubernetes/client-node';", 0],
    ['report', "await import('./tree.ts');", 0],
    ['report/check', "import '../../policy/finding.ts';", 0],
    ['report/check', "import '../../webhook/decision.ts';", 1],
    ['cli', "await import('../node-age/etcd.ts');", 0],
    ['webhook', "import '../node-age/etcd.ts';", 1],
    ['webhook', "await import('../node-age/etcd.ts');", 1],
    ['webhook', "import '../common/../node-age/etcd.ts';", 1],
    ['common', "import './../policy/finding.ts';", 1],
    ['unlisted', "import '../policy/finding.ts';", 1],
    ['policy', "import 'node:fs';", 1],
    ['policy', "import 'fs';", 1],
    ['policy', "import '../common/read-text.ts';", 1],
    ['policy/fsgroup', "import { KubeConfig } from '@kubernetes/client-node';", 1],
    ['policy/fsgroup', 'Date.now();', 1],
    ['policy/fsgroup', 'new Date();', 1],
  ]) {
    const [{ messages }] = await eslint.lintText(code, { filePath: `src/${folder}/probe.ts` });
    const rules = messages.map(({ ruleId }) => ruleId?.startsWith('no-restricted-'));
    t.strictSame(rules, Array(problems).fill(true), `${folder}: ${code}`);
  }
});
