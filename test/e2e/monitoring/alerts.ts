import t from 'tap';
import { testAlerts } from './rules.ts';

const series = (name: string, labels = '') => `paasgate_${name}{job="paasgate",instance="a",${labels}}`;
const UP = 'up{job="paasgate",instance="a"}';
const BUCKET = (le: string) => series('review_duration_seconds_bucket', `resource="pods",le="${le}"`);
const FAILURES = (cause: string) => series('review_failures_total', `resource="pods",cause="${cause}"`);
const EXPIRY = series('certificate_expiry_timestamp_seconds');
const CURRENT = series('cache_current', 'resource="paas"');
const RECORDS = (result: string) => series('records_total', `result="${result}"`);
const FAIL_OPEN = (name: string) => `apiserver_admission_webhook_fail_open_count{name="${name}"}`;
const [HANDSHAKES, REFUSALS] = [series('handshake_failures_total'), series('refused_requests_total', 'code="413"')];
const [FLAT, RISING, ONCE] = ['0x30', '0+1x30', '0x27 1 1 1'];

/** Half an hour, a sample a minute, with blips that must wake nobody. */
const HEALTHY = {
  [UP]: '1x28 0 0',
  'up{job="paasgate",instance="b"}': FLAT,
  [series('reviews_total', 'resource="pods",outcome="injected"')]: '0+1000x30',
  [FAILURES('unavailable')]: '0+40x30',
  [FAILURES('bug')]: FLAT,
  [EXPIRY]: `${15 * 86_400}x30`,
  [CURRENT]: '1x27 0 0 0',
  [BUCKET('2.5')]: '0+995x30',
  [BUCKET('10')]: '0+1000x30',
  [BUCKET('+Inf')]: '0+1000x30',
  [RECORDS('ok')]: RISING,
  [RECORDS('failed')]: FLAT,
  [HANDSHAKES]: ONCE,
  [REFUSALS]: ONCE,
  [FAIL_OPEN('fs-group.paasgate.io')]: ONCE,
  [FAIL_OPEN('other.example.com')]: RISING,
};

const TROUBLES = [
  ['PaasgateDown', { [UP]: '1x25 0x4' }],
  ['PaasgateDown', { [UP]: '1x10 stale', 'up{job="paasgate",instance="b"}': '1x10 stale' }],
  ['PaasgateCannotDecide', { [FAILURES('unavailable')]: '0+60x30' }],
  ['PaasgateCertificateExpiring', { [EXPIRY]: `${13 * 86_400}x30` }],
  ['PaasgateCacheStale', { [CURRENT]: '1x20 0x9' }],
  ['PaasgateSlow', { [BUCKET('2.5')]: '0+980x30' }],
  ['PaasgateInternalError', { [FAILURES('bug')]: ONCE }],
  ['PaasgateRecordFailed', { [RECORDS('failed')]: ONCE }],
  ['PaasgateCallsRefused', { [HANDSHAKES]: RISING }],
  ['PaasgateCallsRefused', { [REFUSALS]: RISING }],
  ['PaasgatePodsUnchecked', { [FAIL_OPEN('fs-group.paasgate.io')]: RISING }],
];

testAlerts(t, 'monitoring/alerts.yaml', ['operations.md'], HEALTHY, TROUBLES);
