import { once } from 'node:events';
import { connect } from 'node:net';
import t from 'tap';
import { messageOf } from '../../src/common/errors.ts';
import { freePort } from '../support/processes.ts';

t.test('a host whose addresses all refuse has a cause', async (t) => {
  const addresses = ['127.0.0.1', '127.0.0.2'].map((address) => ({ address, family: 4 }));
  const lookup = (_name, _options, done) => done(null, addresses);
  const [error] = await once(connect({ host: 'localhost', port: await freePort(), lookup }), 'error');
  t.match(messageOf(error), /ECONNREFUSED 127\.0\.0\.1.*; .*127\.0\.0\.2/);
});
