import { createPrivateKey, X509Certificate } from 'node:crypto';
import { createSecureContext } from 'node:tls';
import type { Logger } from 'pino';
import { InputError, messageOf } from '../common/errors.ts';
import { readText } from '../common/read-text.ts';

/** Polling sees a Secret volume's symlink swap, which a watch on the file itself misses. */
const POLL_MS = 1000;

export interface TlsFiles {
  tlsCertFile: string;
  tlsKeyFile: string;
  clientCaFile?: string;
}

export interface TlsMaterial {
  cert: string;
  key: string;
  ca: string | undefined;
}

/** Reads the files, and checks that they make a usable certificate and key. Returns `inUse` itself if they equal it. */
export async function readTls(files: TlsFiles, inUse?: TlsMaterial): Promise<TlsMaterial> {
  const { tlsCertFile, tlsKeyFile, clientCaFile } = files;
  const [cert, key] = [await readText(tlsCertFile, 1), await readText(tlsKeyFile, 1)];
  const ca = clientCaFile === undefined ? undefined : await readText(clientCaFile, 1);
  if (cert === inUse?.cert && key === inUse.key && ca === inUse.ca) return inUse;
  // createSecureContext passes over empty text, so each part is parsed by itself first.
  attempt(`${tlsCertFile} holds no PEM certificate`, () => new X509Certificate(cert));
  if (ca !== undefined) attempt(`${clientCaFile ?? ''} holds no PEM certificate`, () => new X509Certificate(ca));
  attempt(`${tlsKeyFile} is not the unencrypted PEM key of ${tlsCertFile}`, () => {
    if (!new X509Certificate(cert).checkPrivateKey(createPrivateKey(key))) throw new Error('they do not match');
    createSecureContext({ cert, key, ca });
  });
  return { cert, key, ca };
}

export function expiryOf({ cert }: TlsMaterial): Date {
  return new Date(new X509Certificate(cert).validTo);
}

/** Calls `use` whenever the files change and are usable. Until then the old certificate stays. */
export function followTls(
  files: TlsFiles,
  inUse: TlsMaterial,
  log: Logger,
  use: (material: TlsMaterial) => void,
): void {
  let lastProblem: string | undefined;
  async function poll(): Promise<void> {
    try {
      const next = await readTls(files, inUse);
      if (next !== inUse) {
        use((inUse = next));
        log.info({ expires: expiryOf(inUse) }, 'loaded a new certificate');
      }
      lastProblem = undefined;
    } catch (error) {
      if (messageOf(error) !== lastProblem) log.warn({ cause: messageOf(error) }, 'keeping the old certificate');
      lastProblem = messageOf(error);
    }
    timer.refresh();
  }
  const timer = setTimeout(() => void poll(), POLL_MS).unref();
}

function attempt(problem: string, step: () => unknown): void {
  try {
    step();
  } catch (error) {
    throw new InputError(`${problem} (${messageOf(error)})`);
  }
}
