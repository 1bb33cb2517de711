import { FAILSAFE_SCHEMA, load, Type, type YAMLException } from 'js-yaml';
import { InputError } from '../common/errors.ts';
import { readText } from '../common/read-text.ts';
import { quote } from '../common/text.ts';
import { listAt, textAt } from '../common/untyped.ts';
import { ANY_TAG } from '../common/yaml-outline.ts';
import { CIPHERS } from './ciphers.ts';
import type { EncryptionKey } from './encryption.ts';

const LIMIT_MIB = 1;
const MATCHES_NODES = new Set<unknown>(['nodes', 'nodes.', '*.', '*.*']);
const MERGE = new Type('tag:yaml.org,2002:merge', { kind: 'scalar', resolve: (text) => text === '<<' });
const SCHEMA = FAILSAFE_SCHEMA.extend({ implicit: [MERGE], explicit: ANY_TAG });

/** The keys that an EncryptionConfiguration has for Nodes. No message quotes the file: it holds secrets. */
export async function readEncryptionKeys(path: string): Promise<EncryptionKey[]> {
  const text = await readText(path, LIMIT_MIB);
  let config: unknown;
  try {
    config = load(text, { schema: SCHEMA });
  } catch (error) {
    throw new InputError(
      `${path} is not valid YAML at line ${((error as Partial<YAMLException>).mark?.line ?? 0) + 1}`,
    );
  }
  if (textAt(config, 'kind') !== 'EncryptionConfiguration') {
    throw new InputError(`${path} is no EncryptionConfiguration; pass the API server's --encryption-provider-config`);
  }
  return listAt(config, 'resources')
    .filter((entry) => listAt(entry, 'resources').some((resource) => MATCHES_NODES.has(resource)))
    .flatMap((entry) => listAt(entry, 'providers'))
    .flatMap((entry) => keysOf(entry, path));
}

function keysOf(entry: unknown, path: string): EncryptionKey[] {
  return [...CIPHERS].flatMap(([provider, cipher]) =>
    listAt(entry, provider, 'keys').map((key) => {
      const name = textAt(key, 'name');
      const secret = Buffer.from(textAt(key, 'secret'), 'base64');
      if (!cipher.keySizes.includes(secret.length)) {
        const sizes = cipher.keySizes.join(' or ');
        throw new InputError(
          `${path}: the secret of the ${provider} key ${quote(name)} must be ${sizes} bytes in base64`,
        );
      }
      return { provider, name, secret, cipher };
    }),
  );
}
