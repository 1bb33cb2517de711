// Turns flags and presets into etcd's endpoints and certificates.
import { X509Certificate } from 'node:crypto';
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
  url: URL;
  tls: SecureContext | undefined;
}

/** The choice with the preset filled in. An empty value, as from an empty variable, counts as none. */
export function withPreset(choice: EtcdChoice): Required<EtcdChoice> {
  if (!choice.cert !== !choice.key) throw new InputError('--cert and --key go together; pass both');
  const distro = choice.distro ?? DEFAULT_DISTRO;
  const { folder, ca, client } = PRESETS[distro];
  return {
    distro,
    endpoints: choice.endpoints || DEFAULT_ENDPOINT,
    cacert: choice.cacert || `${folder}/${ca}.crt`,
    cert: choice.cert || `${folder}/${client}.crt`,
    key: choice.key || `${folder}/${client}.key`,
  };
}

export async function loadEndpoints(choice: EtcdChoice): Promise<Endpoint[]> {
  const urls = withPreset(choice).endpoints.split(',').map(parseEndpoint);
  const isSecure = (url: URL): boolean => url.protocol === 'https:';
  const tls = urls.some(isSecure) ? await loadCertificates(choice) : undefined;
  return urls.map((url) => ({ url, tls: isSecure(url) ? tls : undefined }));
}

function parseEndpoint(text: string): URL {
  const address = text.includes('://') ? text.trim() : `https://${text.trim()}`;
  if (!/^https?:\/\/[^/@?#]+:\d+\/?$/.test(address) || !URL.canParse(address)) {
    throw new InputError(`--endpoints: ${quote(text)} is not an address like ${DEFAULT_ENDPOINT}`);
  }
  return new URL(address);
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
