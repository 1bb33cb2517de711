import t from 'tap';
import { proxyFor } from '../../src/kube/proxy.ts';

// test/kube/kubeconfig.test.ts compares with kubectl, which can be done only for addresses on this machine.
t.test('NO_PROXY', async (t) => {
  const cases: [server: string, rule: string, isDirect: boolean][] = [
    ['api.example.com', 'example.com', true],
    ['example.com', 'EXAMPLE.com', true],
    ['badexample.com', 'example.com', false],
    ['example.com', '.example.com', false],
    ['api.example.com', '*.example.com', true],
    ['api.example.com:6443', 'other, example.com:6443', true],
    ['api.example.com', 'example.com:6443', false],
    ['api.example.com', ',', false],
    ['10.1.2.3', '10.0.0.0/8', true],
    ['10.1.2.3', '10.0.0.0/99,2.3', false],
    ['[fd00::1]', 'fd00::/8', true],
    ['[fd00::1]:6443', '[fd00::1]:6443', true],
    ['[fd00::1]', 'fd00::2', false],
    ['localhost', '', true],
    ['[::1]', '', true],
  ];
  for (const [server, NO_PROXY, isDirect] of cases) {
    const proxy = proxyFor(new URL(`https://${server}`), undefined, { HTTPS_PROXY: 'proxy:3128', NO_PROXY });
    t.equal(proxy, isDirect ? undefined : 'http://proxy:3128', `${server} with ${NO_PROXY}`);
  }
});

t.test('a faulty address is named without its password', async (t) => {
  t.throws(() => proxyFor(new URL('https://a'), undefined, { HTTPS_PROXY: 'ftp://me:secret@b' }), {
    message: /^HTTPS_PROXY is not an http, https or socks5 address$/,
  });
});
