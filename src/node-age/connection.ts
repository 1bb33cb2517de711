// Turns flags and presets into etcd's endpoints and certificates.
import { X509Certificate } from 'node:crypto';
import { resolve } from 'node:path';
import { createSecureContext, type SecureContext } from 'node:tls';
import { InputError, messageOf } from '../common/errors.ts';
import { readText } from '../common/read-text.ts';
import { quote } from '../common/text.ts';
import { DEFAULT_DISTRO, DEFAULT_ENDPOINT, type Distro, PRESETS } from './presets.ts';

const PEM_LIMIT_MIB = 1;

export interface EtcdChoice {
  endpoints?: string;
  cacert?: string;
  cert?: string;
  key?: string;
  distro?: Distro;
}

export interface Endpoint {
  /** As messages show it. */
  address: string;
  /** As gRPC dials it. */
  target: string;
  /** The name or IP address that the server's certificate must list. */
  host: string;
  tls: SecureContext | undefined;
}

/** The choice with the preset filled in. An empty value, as from an empty variable, counts as none. */
export function withPreset(choice: EtcdChoice): Required<EtcdChoice> {
  if (!choice.cert !== !choice.key) throw new InputError('--cert and --key go together; pass both');
  const distro = choice.distro ?? DEFAULT_DISTRO;
  const { endpoint, folder, ca, client } = PRESETS[distro];
  return {
    distro,
    endpoints: choice.endpoints || endpoint,
    cacert: choice.cacert || `${folder}/${ca}.crt`,
    cert: choice.cert || `${folder}/${client}.crt`,
    key: choice.key || `${folder}/${client}.key`,
  };
}

export async function loadEndpoints(choice: EtcdChoice): Promise<Endpoint[]> {
  const parsed = withPreset(choice).endpoints.split(',').map(parseEndpoint);
  const tls = parsed.some(({ isSecure }) => isSecure) ? await loadCertificates(choice) : undefined;
  return parsed.map(({ isSecure, ...endpoint }) => ({ ...endpoint, tls: isSecure ? tls : undefined }));
}

function parseEndpoint(written: string): Omit<Endpoint, 'tls'> & { isSecure: boolean } {
  const text = written.trim();
  // As in etcdctl, unix://kine.sock is a path from the current folder.
  const [, scheme, path] = /^(unixs?):(?:\/\/)?(.+)/.exec(text) ?? [];
  if (path) return { address: text, target: `unix:${resolve(path)}`, host: 'localhost', isSecure: scheme === 'unixs' };

  const address = text.includes('://') ? text : `https://${text}`;
  if (!/^https?:\/\/[^/@?#]+:\d+\/?$/.test(address) || !URL.canParse(address)) {
    throw new InputError(
      `--endpoints: ${quote(text)} is not an address like ${DEFAULT_ENDPOINT} or unix:///run/kine.sock`,
    );
  }
  const { origin, hostname, port, protocol } = new URL(address);
  const isSecure = protocol === 'https:';
  const target = `dns:${hostname}:${port || (isSecure ? '443' : '80')}`;
  return { address: origin, target, host: hostname.replace(/^\[|\]$/g, ''), isSecure };
}

async function loadCertificates(choice: EtcdChoice): Promise<SecureContext> {
  const paths = withPreset(choice);
  async function readPem(flag: 'cacert' | 'cert' | 'key'): Promise<string> {
    try {
      return await readText(paths[flag], PEM_LIMIT_MIB);
    } catch (error) {
      if (choice[flag]) throw new InputError(`--${flag}: ${messageOf(error)}`);
      throw new InputError(
        `${messageOf(error)}\nThat is where ${paths.distro} keeps it. Run as root on a control-plane machine, ` +
          'choose another --distro, or pass --cacert, --cert and --key.',
      );
    }
  }
  const [ca, cert, key] = [await readPem('cacert'), await readPem('cert'), await readPem('key')];
  parseCertificate(ca, `--cacert ${paths.cacert}`);
  const { validTo } = parseCertificate(cert, `--cert ${paths.cert}`);
  if (Date.parse(validTo) < Date.now()) throw new InputError(`--cert ${paths.cert} expired on ${validTo}`);
  try {
    return createSecureContext({ ca, cert, key });
  } catch {
    throw new InputError(`--key ${paths.key} is not the unencrypted PEM key of --cert ${paths.cert}`);
  }
}

function parseCertificate(pem: string, source: string): X509Certificate {
  try {
    return new X509Certificate(pem);
  } catch {
    throw new InputError(`${source} holds no PEM certificate`);
  }
}
