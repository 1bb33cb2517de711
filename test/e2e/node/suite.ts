// One cluster's life, from before paasgate's install to its removal. `make test-node` runs this in the sandbox.
import t from 'tap';
import { testClaimPolicy } from '../install/claim-policy.ts';
import { prepareOldVolume, testExistingData } from './existing-data.ts';
import { testHold } from './hold.ts';
import { testInstall } from './install.ts';
import { testKubeletModel } from './kubelet-model.ts';
import { testLifecycle } from './lifecycle.ts';
import { testNodeAge } from './node-age.ts';
import { startNodeCluster } from './node-cluster.ts';
import { testRenewal } from './renewal.ts';
import { testAssignedUser, testRollingRestart } from './rollout.ts';
import { startStorage } from './storage.ts';
import { testImageUsers } from './users.ts';
import { testFiveCases } from './volumes.ts';

t.setTimeout(1_200_000);
const cluster = await startNodeCluster();
const storage = await startStorage(cluster);

const steps = {
  'kubelet does what the model predicts': testKubeletModel,
  "a Pod gets a group by its image's user, and root keeps its token": testImageUsers,
  'paasgate installs from the image and the manifests': testInstall,
  'the five cases, on a first Pod and an updated one': testFiveCases,
  'a volume from before the install is left alone': await prepareOldVolume(cluster),
  'seeded, restored and imported data keep every mode and owner': testExistingData,
  'a StatefulSet waits for paasgate, and other Pods do not': testHold,
  'a renewed certificate is served without a restart': testRenewal,
  'a rolling restart fails no request and misses no injection': testRollingRestart,
  'paasgate runs as a user that OpenShift might assign': testAssignedUser,
  "paasgate's service account can change nothing else on a claim": testClaimPolicy,
  'a Node gets its age back': testNodeAge,
  'an emergency, warn to enforce, and removal': testLifecycle,
};
for (const [name, step] of Object.entries(steps)) {
  await t.test(name, (t) => step(t, cluster));
  if (t.passing()) continue;
  // Each step builds on those before it.
  console.error(await cluster.diagnose());
  break;
}

await storage.stop();
await cluster.stop();
