import t from 'tap';
import { testAlerts } from './rules.ts';

const series = (name: string, labels: string) => `paasgate_${name}{job="paasgate-controller",${labels}}`;
const quota = (name: string, resource = 'pods', instance = 'a') =>
  series(`quota_${name}`, `instance="${instance}",paas="team",resource="${resource}"`);
const FAIL_OPEN = 'apiserver_admission_webhook_fail_open_count{name="quota.paasgate.io"}';
const FAILURES = series('review_failures_total', 'resource="resourcequotas",cause="unavailable"');
const [RISING, ONCE] = ['0+1x30', '0x27 1 1 1'];

const HEALTHY = {
  [quota('hard')]: '100x30',
  [quota('used')]: '90x20 100x9',
  [quota('hard', 'pods', 'b')]: '100x30',
  [quota('used', 'pods', 'b')]: '90x30',
  [quota('hard', 'services.nodeports')]: '0x30',
  [quota('used', 'services.nodeports')]: '1x30',
  [FAIL_OPEN]: ONCE,
  [FAILURES]: ONCE,
};

testAlerts(t, 'controller-monitoring/alerts.yaml', ['quota.md'], HEALTHY, [
  ['PaasgateQuotaNearlyFull', { [quota('used')]: '91x30', [quota('used', 'pods', 'b')]: '91x30' }],
  ['PaasgateCannotLend', { [FAIL_OPEN]: RISING }],
  ['PaasgateCannotLend', { [FAILURES]: RISING }],
]);
