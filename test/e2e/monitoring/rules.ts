import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { tempDir } from '../../support/processes.ts';
import { manifest } from '../../support/webhook.ts';
import { stringify } from '../../support/yaml.ts';

const [{ spec }] = manifest('monitoring/alerts.yaml');
export const rules = spec.groups.flatMap((group) => group.rules);

/** Writes YAML for Prometheus to read, and returns its path. */
export function yamlFile(content: object) {
  const file = join(tempDir(), 'file.yaml');
  writeFileSync(file, stringify(content));
  return file;
}

export const ruleFile = yamlFile(spec);
