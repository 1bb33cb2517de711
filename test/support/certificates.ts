import { join } from 'node:path';
import { mustRun, root } from './processes.ts';

/** Issues a certificate from the CA in `dir`, which is made on first use. Returns the paths. */
export async function issueCertificate(
  dir: string,
  name: string,
  options: { names?: string[]; subject?: string; days?: number } = {},
) {
  const env = { SUBJECT: options.subject, DAYS: options.days?.toString() };
  await mustRun(join(root, 'certs/make.sh'), [dir, name, ...(options.names ?? [])], { env });
  return { ca: join(dir, 'ca.crt'), cert: join(dir, `${name}.crt`), key: join(dir, `${name}.key`) };
}
export type Certificate = Awaited<ReturnType<typeof issueCertificate>>;
