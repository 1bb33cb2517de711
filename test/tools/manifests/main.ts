import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { root } from '../../support/processes.ts';
import { generate, SCHEMA_FILE, schemaText } from './generate.ts';

const write = (path: string, text: string) => writeFileSync(join(root, 'manifests', path), text);

// First, since Helm checks the values against it.
write(SCHEMA_FILE, await schemaText());
for (const [path, text] of Object.entries(await generate())) write(path, text);
