// test/e2e/node/node-age.ts runs these Jobs.
import { join } from 'node:path';
import t from 'tap';
import { withPreset } from '../../src/node-age/connection.ts';
import { type Distro, PRESETS } from '../../src/node-age/presets.ts';
import { copyManifests, render } from '../e2e/install/copy.ts';

for (const distro of Object.keys(PRESETS) as Distro[]) {
  t.test(`the Job on ${distro} gets the files of the preset, and no others`, async (t) => {
    const folder = copyManifests(...(distro === 'kubeadm' ? [] : [`node-age/${distro}`]));
    const job = (await render(join(folder, 'node-age'))).find(({ kind }) => kind === 'CronJob');
    const { volumes } = job.spec.jobTemplate.spec.template.spec;
    const { endpoints, cacert, cert, key } = withPreset({ distro });
    const needed = endpoints.startsWith('unix:') ? [new URL(endpoints).pathname] : [cacert, cert, key];
    t.strictSame(
      volumes.flatMap(({ hostPath }) => hostPath?.path ?? []),
      [...needed, '/var/lib/paasgate'],
    );
  });
}
