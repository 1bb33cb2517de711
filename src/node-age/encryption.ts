import { quote } from '../common/text.ts';
import { type Cipher, CIPHERS } from './ciphers.ts';
import { type NodeRecord, readRecord, RecordError } from './record.ts';

export interface EncryptionKey {
  provider: string;
  name: string;
  secret: Buffer;
  cipher: Cipher;
}

const HEADER = /^k8s:enc:([^:]*):(?:v1:([^:]*):)?/;
const headerOf = ({ provider, name }: EncryptionKey): Buffer => Buffer.from(`k8s:enc:${provider}:v1:${name}:`);

/** Reads a value from etcd. If it is encrypted, `withCreated` encrypts with the same key and a new nonce. */
export function openRecord(
  { key: etcdKey, value }: { key: string; value: Buffer },
  name: string,
  keys: EncryptionKey[] | undefined,
): NodeRecord {
  const [, provider, keyName = ''] = HEADER.exec(value.toString('latin1', 0, 512)) ?? [];
  if (provider === undefined) return readRecord(value, name);
  if (provider === 'kms') throw new RecordError('the record is encrypted with kms, whose keys only the KMS plugin has');
  if (!CIPHERS.has(provider))
    throw new RecordError(`the record is encrypted with the unknown provider ${quote(provider)}`);
  if (!keys) {
    throw new RecordError(
      `the record is encrypted with ${provider}; pass the API server's file as --encryption-config`,
    );
  }

  let failure = `the record is encrypted with the ${provider} key ${quote(keyName)}, which --encryption-config does not list for Nodes`;
  // Names may hold colons, so the keys "a" and "a:b" can both fit one header.
  for (const key of keys) {
    const header = headerOf(key);
    if (!value.subarray(0, header.length).equals(header)) continue;
    try {
      const record = readRecord(key.cipher.decrypt(key.secret, value.subarray(header.length), etcdKey), name);
      return {
        ...record,
        withCreated: (created) =>
          Buffer.concat([header, key.cipher.encrypt(key.secret, record.withCreated(created), etcdKey)]),
      };
    } catch (error) {
      // aescbc cannot tell a wrong key: now and then it yields well-padded noise.
      const detail = error instanceof RecordError ? error.message : 'the record is damaged';
      failure = `the ${provider} key ${quote(key.name)} of --encryption-config is the wrong key, or ${detail}`;
    }
  }
  throw new RecordError(failure);
}
