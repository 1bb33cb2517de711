// A registry picks its token realm and its redirects. It must not lead paasgate to the cluster's own network.
import { lookup } from 'node:dns';
import { BlockList, isIP, isIPv6, type LookupFunction } from 'node:net';
import { LookupError } from './errors.ts';

const NOT_PUBLIC = [
  ...['0.0.0.0/8', '10.0.0.0/8', '100.64.0.0/10', '127.0.0.0/8', '169.254.0.0/16', '172.16.0.0/12'],
  ...['192.0.0.0/24', '192.168.0.0/16', '198.18.0.0/15', '224.0.0.0/3'],
  ...['::/96', '64:ff9b:1::/48', 'fc00::/7', 'fe80::/9', 'ff00::/8'],
];

const familyOf = (address: string): 'ipv4' | 'ipv6' => (isIPv6(address) ? 'ipv6' : 'ipv4');

const notPublic = new BlockList();
for (const range of NOT_PUBLIC) {
  const [address = '', bits] = range.split('/');
  notPublic.addSubnet(address, Number(bits), familyOf(address));
  // NAT64 reaches each IPv4 address under this prefix.
  if (!isIPv6(address)) notPublic.addSubnet(`64:ff9b::${address}`, 96 + Number(bits), 'ipv6');
}

export function isPublicAddress(address: string): boolean {
  return !notPublic.check(address, familyOf(address));
}

const refusal = (host: string): LookupError =>
  new LookupError('its registry points to a private address', { cause: `${host} is not in fsGroup.registries` });

/** A resolver for one request, which gives only public addresses. The socket then uses the very ones that were checked. */
export function publicLookupFor({ host, hostname }: URL): LookupFunction {
  // Node calls no resolver for an address.
  const literal = hostname.replace(/^\[|\]$/g, '');
  if (isIP(literal) && !isPublicAddress(literal)) throw refusal(host);
  return (name, options, callback) => {
    lookup(name, options, (error, found, family) => {
      const addresses = error ? [] : [found].flat().map((it) => (typeof it === 'string' ? it : it.address));
      callback(addresses.every(isPublicAddress) ? error : refusal(host), found, family);
    });
  };
}
