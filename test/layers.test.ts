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
    ['paas', "import '../common/text.ts';", 0],
    ['paas', "import type { V1Pod } from '@kubernetes/client-node';", 0],
    ['settings', "await import('./settings-file.ts');", 0],
    ['cli', "await import('../node-age/etcd.ts');", 0],
    ['webhook', "import '../node-age/etcd.ts';", 1],
    ['webhook', "await import('../node-age/etcd.ts');", 1],
    ['webhook', "import '../common/../node-age/etcd.ts';", 1],
    ['common', "import './../paas/model.ts';", 1],
    ['unlisted', "import '../paas/model.ts';", 1],
    ['paas', "import 'node:fs';", 1],
    ['paas', "import 'fs';", 1],
    ['paas', "import '../common/read-text.ts';", 1],
    ['fsgroup', "import { KubeConfig } from '@kubernetes/client-node';", 1],
    ['fsgroup', 'Date.now();', 1],
    ['fsgroup', 'new Date();', 1],
  ]) {
    const [{ messages }] = await eslint.lintText(code, { filePath: `src/${folder}/probe.ts` });
    const rules = messages.map(({ ruleId }) => ruleId?.startsWith('no-restricted-'));
    t.strictSame(rules, Array(problems).fill(true), `${folder}: ${code}`);
  }
});
