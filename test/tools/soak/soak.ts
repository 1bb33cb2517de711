// Mixed load through real API servers, while things break. MINUTES sets how long.
// The webhook's tenants make their own namespaces, as beside opr-paas, so the controller gets a cluster of its own.
import { soakController } from './controller.ts';
import { Trial } from './trial.ts';
import { soakWebhook } from './webhook.ts';

const MINUTES = Number(process.env.MINUTES || 10);

const [webhook, controller] = await Promise.all([
  soakWebhook(new Trial('webhook', MINUTES)),
  soakController(new Trial('controller', MINUTES)),
]);
console.table({ webhook, controller });
const passed = webhook.passed && controller.passed;
console.log(passed ? 'Passed.' : 'FAILED.');
process.exitCode = passed ? 0 : 1;
