import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { root, run, tempDir } from '../../support/processes.ts';
import { manifest } from '../../support/webhook.ts';
import { stringify } from '../../support/yaml.ts';

/** Writes YAML for Prometheus to read, and returns its path. */
export function yamlFile(content: object) {
  const file = join(tempDir(), 'file.yaml');
  writeFileSync(file, stringify(content));
  return file;
}

function rulesIn(file: string) {
  const [{ spec }] = manifest(file);
  return { rules: spec.groups.flatMap((group) => group.rules), ruleFile: yamlFile(spec) };
}

export const { rules, ruleFile } = rulesIn('monitoring/alerts.yaml');

/** `healthy` has half an hour of each series. A trouble names an alert, and the series that fire it and no other. */
export function testAlerts(t, file: string, pages: string[], healthy: object, troubles) {
  const { rules, ruleFile } = rulesIn(file);

  async function firesOnly(t, alerts: string[], changes: object) {
    const test = {
      interval: '1m',
      input_series: Object.entries({ ...healthy, ...changes }).map(([series, values]) => ({ series, values })),
      promql_expr_test: [
        {
          expr: 'count by (alertname) (ALERTS{alertstate="firing"})',
          eval_time: '30m',
          exp_samples: alerts.map((alert) => ({ labels: `{alertname="${alert}"}`, value: 1 })),
        },
      ],
    };
    const result = await run('promtool', ['test', 'rules', yamlFile({ rule_files: [ruleFile], tests: [test] })]);
    t.equal(result.code, 0, result.code ? result.stdout + result.stderr : 'promtool agrees');
  }

  t.test('blips fire nothing', (t) => firesOnly(t, [], {}));
  for (const [alert, changes] of troubles) t.test(alert, (t) => firesOnly(t, [alert], changes));

  t.test('the rules are valid, and each has a test and advice', async (t) => {
    t.match(await run('promtool', ['check', 'rules', '--lint-fatal', ruleFile]), { code: 0 });
    const names = rules.map(({ alert }) => alert);
    t.strictSame([...new Set(troubles.map(([alert]) => alert))], names);
    const advice = pages.map((page) => readFileSync(join(root, 'docs', page), 'utf8')).join('\n');
    t.strictSame(advice.match(/(?<=^### )Paasgate\w+/gm), names);
  });
}
