// The API server's providers for encryption at rest that work from a key in its configuration file.
import { type CipherGCMTypes, createCipheriv, createDecipheriv, randomBytes } from 'node:crypto';
import { xsalsa20poly1305 } from '@noble/ciphers/salsa.js';

export interface Cipher {
  keySizes: number[];
  encrypt(secret: Buffer, record: Buffer, etcdKey: string): Buffer;
  decrypt(secret: Buffer, body: Buffer, etcdKey: string): Buffer;
}

const AES_KEY_SIZES = [16, 24, 32];
const CBC_IV_SIZE = 16;
const GCM_NONCE_SIZE = 12;
const GCM_TAG_SIZE = 16;
const SECRETBOX_NONCE_SIZE = 24;

const cbc = (secret: Buffer): string => `aes-${secret.length * 8}-cbc`;
const gcm = (secret: Buffer): CipherGCMTypes => `aes-${secret.length * 8}-gcm` as CipherGCMTypes;

const aescbc: Cipher = {
  keySizes: AES_KEY_SIZES,
  encrypt(secret, record) {
    const iv = randomBytes(CBC_IV_SIZE);
    const cipher = createCipheriv(cbc(secret), secret, iv);
    return Buffer.concat([iv, cipher.update(record), cipher.final()]);
  },
  decrypt(secret, body) {
    const decipher = createDecipheriv(cbc(secret), secret, body.subarray(0, CBC_IV_SIZE));
    return Buffer.concat([decipher.update(body.subarray(CBC_IV_SIZE)), decipher.final()]);
  },
};

const aesgcm: Cipher = {
  keySizes: AES_KEY_SIZES,
  encrypt(secret, record, etcdKey) {
    const nonce = randomBytes(GCM_NONCE_SIZE);
    const cipher = createCipheriv(gcm(secret), secret, nonce).setAAD(Buffer.from(etcdKey));
    return Buffer.concat([nonce, cipher.update(record), cipher.final(), cipher.getAuthTag()]);
  },
  decrypt(secret, body, etcdKey) {
    const nonce = body.subarray(0, GCM_NONCE_SIZE);
    const decipher = createDecipheriv(gcm(secret), secret, nonce, { authTagLength: GCM_TAG_SIZE });
    decipher.setAAD(Buffer.from(etcdKey)).setAuthTag(body.subarray(-GCM_TAG_SIZE));
    return Buffer.concat([decipher.update(body.subarray(GCM_NONCE_SIZE, -GCM_TAG_SIZE)), decipher.final()]);
  },
};

const secretbox: Cipher = {
  keySizes: [32],
  encrypt(secret, record) {
    const nonce = randomBytes(SECRETBOX_NONCE_SIZE);
    return Buffer.concat([nonce, xsalsa20poly1305(secret, nonce).encrypt(record)]);
  },
  decrypt(secret, body) {
    const nonce = body.subarray(0, SECRETBOX_NONCE_SIZE);
    return Buffer.from(xsalsa20poly1305(secret, nonce).decrypt(body.subarray(SECRETBOX_NONCE_SIZE)));
  },
};

export const CIPHERS = new Map(Object.entries({ aescbc, aesgcm, secretbox }));
