import { parseDocument } from 'yaml';
import { InputError } from '../common/errors.ts';
import { readText } from '../common/read-text.ts';
import { quote } from '../common/text.ts';
import { CIPHERS } from './ciphers.ts';
import type { EncryptionKey } from './encryption.ts';

const LIMIT_MIB = 1;
const MATCHES_NODES = new Set<unknown>(['nodes', 'nodes.', '*.', '*.*']);

const fieldOf = (value: unknown, name: string): unknown => (value as Record<string, unknown> | null)?.[name];
function listOf(value: unknown, name: string): unknown[] {
  const list = fieldOf(value, name);
  return Array.isArray(list) ? list : [];
}

/** The keys that an EncryptionConfiguration has for Nodes. No message quotes the file: it holds secrets. */
export async function readEncryptionKeys(path: string): Promise<EncryptionKey[]> {
  const document = parseDocument(await readText(path, LIMIT_MIB), { schema: 'failsafe', merge: true });
  const [error] = document.errors;
  if (error) throw new InputError(`${path} is not valid YAML at line ${error.linePos?.[0].line ?? 1}`);
  const config: unknown = document.toJS();
  if (fieldOf(config, 'kind') !== 'EncryptionConfiguration') {
    throw new InputError(`${path} is no EncryptionConfiguration; pass the API server's --encryption-provider-config`);
  }
  return listOf(config, 'resources')
    .filter((entry) => listOf(entry, 'resources').some((resource) => MATCHES_NODES.has(resource)))
    .flatMap((entry) => listOf(entry, 'providers'))
    .flatMap((entry) => keysOf(entry, path));
}

function keysOf(entry: unknown, path: string): EncryptionKey[] {
  return [...CIPHERS].flatMap(([provider, cipher]) =>
    listOf(fieldOf(entry, provider), 'keys').map((key) => {
      const name = String(fieldOf(key, 'name'));
      const secret = Buffer.from(String(fieldOf(key, 'secret')), 'base64');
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
