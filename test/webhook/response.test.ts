import t from 'tap';
import { allowed, denied } from '../../src/webhook/decision.ts';
import { respond } from '../../src/webhook/response.ts';
import { paasNs, review } from '../support/objects.ts';

const answer = ({ violations, warnings }) =>
  respond(review(paasNs('a/b')), violations ? denied({}, violations) : allowed('allowed', warnings));
const findings = (length: number) =>
  Array.from({ length }, (_, i) => ({ rule: 'r', path: ['spec', 'groups', i], message: 'x'.repeat(100) }));

t.test('a plain answer echoes the request, and holds nothing else', async (t) => {
  t.strictSame(answer({}), {
    apiVersion: 'admission.k8s.io/v1',
    kind: 'AdmissionReview',
    response: { uid: 'uid-1', allowed: true },
  });
});

t.test('the message and the causes of a denial each stand alone', async (t) => {
  const { response } = answer({ violations: findings(2) });
  t.match(response, { allowed: false, auditAnnotations: { denied: /^r$/ }, status: { code: 422, reason: 'Invalid' } });
  t.strictSame(
    response.status.message.split('\n'),
    response.status.details.causes.map(({ field, message }) => `${field}: ${message}`),
  );
  t.match(answer({ violations: findings(5000) }).response.status.details.causes.slice(100), [
    { message: 'and 4900 more violations' },
  ]);
});

t.test('warnings stay whole, and say how many are left out', async (t) => {
  const { warnings } = answer({ warnings: findings(50) }).response;
  t.ok(warnings.join('').length <= 4096);
  t.equal(warnings.at(-1), `paasgate: and ${50 - (warnings.length - 1)} more warnings`);
});
