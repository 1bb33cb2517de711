// A Pepr module that injects a constant, and approves every PaasNS.
import { createRequire } from 'node:module';
import { env } from 'node:process';

const { a, Capability, PeprModule } = createRequire(`${env.PEPR_DIR}/`)('pepr');

const capability = new Capability({ name: 'bench', description: 'benchmark' });
capability
  .When(a.Pod)
  .IsCreated()
  .Mutate((pod) => pod.Merge({ spec: { securityContext: { fsGroup: 3000, fsGroupChangePolicy: 'OnRootMismatch' } } }));
capability
  .When(a.GenericKind, { group: 'cpet.belastingdienst.nl', version: 'v1alpha2', kind: 'PaasNS', plural: 'paasns' })
  .IsCreated()
  .Validate((request) => request.Approve());

const pepr = { uuid: 'bench', onError: 'reject', alwaysIgnore: { namespaces: [] } };
// Pepr hands its "port" to listen(), which takes an address too.
new PeprModule({ description: 'benchmark', pepr }, [capability], { deferStart: true }).start({
  host: '127.0.0.1',
  port: Number(env.PORT),
});
