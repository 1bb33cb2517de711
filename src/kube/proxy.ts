// HTTPS_PROXY, HTTP_PROXY and NO_PROXY, by the rules of Go and so of kubectl.
import { BlockList, isIP } from 'node:net';
import { InputError } from '../common/errors.ts';

const LOOPBACK = ['127.0.0.0/8', '::1'];

/** The proxy through which to reach `server`, if any. One that is `configured` wins over the variables. */
export function proxyFor(server: URL, configured: string | undefined, env: NodeJS.ProcessEnv): string | undefined {
  const variable = (name: string): string => env[name] || env[name.toLowerCase()] || '';
  const isSecure = server.protocol === 'https:';
  const name = isSecure ? 'HTTPS_PROXY' : 'HTTP_PROXY';
  const host = server.hostname.replace(/^\[|\]$/g, '');
  const port = server.port || (isSecure ? '443' : '80');
  const rules = [...LOOPBACK, ...variable('NO_PROXY').toLowerCase().split(',')];
  const isDirect = host === 'localhost' || rules.some((rule) => matches(rule.trim(), host, port));
  const proxy = configured || (isDirect ? '' : variable(name));
  if (!proxy) return undefined;

  const url = proxy.includes('://') ? proxy : `http://${proxy}`;
  // Go lets a SOCKS proxy look up the server's name, for which client-node needs the scheme socks5h.
  if (/^(https?|socks5h?):/.test(url) && URL.canParse(url)) return url.replace(/^socks5:/, 'socks5h:');
  // The value is not quoted, since it may hold a password.
  throw new InputError(`${configured ? "the kubeconfig's proxy-url" : name} is not an http, https or socks5 address`);
}

function matches(rule: string, host: string, port: string): boolean {
  if (rule === '*') return true;
  const [, name = rule, wantedPort = port] = /^\[(.*)\](?::(\d+))?$/.exec(rule) ?? /^([^:]*):(\d+)$/.exec(rule) ?? [];
  if (!name || wantedPort !== port) return false;
  if (isIP(host)) return isInNetwork(host, name);
  // "example.com" stands for that name and those below it, and ".example.com" only for those below it.
  const domain = name.replace(/^\*(?=\.)/, '');
  return host === domain || host.endsWith(domain.startsWith('.') ? domain : `.${domain}`);
}

function isInNetwork(address: string, network: string): boolean {
  const [, base = '', prefix] = /^([^/]*)(?:\/(\d+))?$/.exec(network) ?? [];
  if (isIP(base) !== isIP(address)) return false;
  const [family, width] = isIP(address) === 4 ? (['ipv4', 32] as const) : (['ipv6', 128] as const);
  const bits = Number(prefix ?? width);
  if (bits > width) return false;
  const list = new BlockList();
  list.addSubnet(base, bits, family);
  return list.check(address, family);
}
