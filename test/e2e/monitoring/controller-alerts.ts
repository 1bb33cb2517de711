import t from 'tap';
import { testAlerts } from './rules.ts';

const series = (name: string, labels: string) => `paasgate_${name}{job="paasgate-controller",${labels}}`;
const quota = (name: string, resource = 'pods', instance = 'a') =>
  series(`quota_${name}`, `instance="${instance}",paas="team",resource="${resource}"`);
const FAIL_OPEN = 'apiserver_admission_webhook_fail_open_count{name="quota.paasgate.io"}';
const FAILURES = series('review_failures_total', 'resource="resourcequotas",cause="unavailable"');
const own = (name: string, labels = '', instance = 'a') =>
  series(`controller_${name}`, `instance="${instance}",${labels}`);
const [LEADER, STANDBY] = [own('leader'), own('standby', 'reason="crds"')];
const [NOT_READY, ORPHANED] = [own('paas', 'ready="False"'), own('namespaces', 'state="orphaned"')];
const FAILED = own('reconciles_total', 'result="failed"');
const [RISING, ONCE] = ['0+1x30', '0x27 1 1 1'];

const HEALTHY = {
  [LEADER]: '1x28 0 1',
  [own('leader', '', 'b')]: '0x30',
  [STANDBY]: '0x27 1 1 1',
  [own('standby', 'reason="cache"', 'b')]: '1x30',
  [own('paas', 'ready="True"')]: '9x30',
  [NOT_READY]: ONCE,
  [FAILED]: ONCE,
  [own('reconciles_total', 'result="stale"')]: RISING,
  [own('namespaces', 'state="claims"')]: '1x30',
  [ORPHANED]: ONCE,
  [quota('hard')]: '100x30',
  [quota('used')]: '90x20 100x9',
  [quota('hard', 'pods', 'b')]: '100x30',
  [quota('used', 'pods', 'b')]: '90x30',
  [quota('hard', 'services.nodeports')]: '0x30',
  [quota('used', 'services.nodeports')]: '1x30',
  [FAIL_OPEN]: ONCE,
  [FAILURES]: ONCE,
};

testAlerts(t, 'controller-monitoring/alerts.yaml', ['controller.md', 'quota.md'], HEALTHY, [
  ['PaasgateControllerHasNoLeader', { [LEADER]: '1x20 0x9' }],
  ['PaasgateControllerHasNoLeader', { [LEADER]: '1x10 stale', [own('leader', '', 'b')]: '0x10 stale' }],
  ['PaasgateControllerStandsBy', { [LEADER]: '1x30', [STANDBY]: '1x30' }],
  ['PaasgatePaasNotReady', { [NOT_READY]: '1x30' }],
  ['PaasgateControllerFailing', { [FAILED]: RISING }],
  ['PaasgateNamespacesOrphaned', { [ORPHANED]: '1x30' }],
  ['PaasgateQuotaNearlyFull', { [quota('used')]: '91x30', [quota('used', 'pods', 'b')]: '91x30' }],
  ['PaasgateCannotLend', { [FAIL_OPEN]: RISING }],
  ['PaasgateCannotLend', { [FAILURES]: RISING }],
]);
