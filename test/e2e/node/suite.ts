// One cluster's life, from before paasgate's install to its removal. `make test-node` runs this in the sandbox.
import t from 'tap';
import { testController } from './controller.ts';
import { prepareOldVolume, testExistingData } from './existing-data.ts';
import { testUpgradeFromFirstRelease } from './first-release.ts';
import { testEmergency } from './emergency.ts';
import { testGuards } from './guards.ts';
import { testHold } from './hold.ts';
import { testInstall } from './install.ts';
import { testKubeletModel } from './kubelet-model.ts';
import { testKustomize } from './lifecycle.ts';
import { testNodeAge } from './node-age.ts';
import { startNodeCluster } from './node-cluster.ts';
import { testUninstall } from './removal.ts';
import { testRenewal } from './renewal.ts';
import { testAssignedUser, testUpgrade } from './rollout.ts';
import { startStorage } from './storage.ts';
import { testImageUsers } from './users.ts';
import { testFiveCases } from './volumes.ts';

t.setTimeout(1_200_000);
const cluster = await startNodeCluster();
const storage = await startStorage(cluster);

const steps = {
  'kubelet does what the model predicts': testKubeletModel,
  "a Pod gets a group by its image's user, and root keeps its token": testImageUsers,
  'paasgate installs from the image and the chart': testInstall,
  'the five cases, on a first Pod and an updated one': testFiveCases,
  'a volume from before the install is left alone': await prepareOldVolume(cluster),
  'seeded, restored and imported data keep every mode and owner': testExistingData,
  'a StatefulSet waits for paasgate, and other Pods do not': testHold,
  'a renewed certificate is served without a restart': testRenewal,
  'an upgrade fails no request and misses no injection': testUpgrade,
  'paasgate runs as a user that OpenShift might assign': testAssignedUser,
  'each guard holds outside the default namespace': testGuards,
  'a member gets a namespace, and runs a Pod in it': testController,
  'an upgrade ends an emergency, and the audit reports what got in': testEmergency,
  'a Node gets its age back': testNodeAge,
  'the uninstall takes no namespace or claim with it': testUninstall,
  'with kustomize: warn to enforce, an emergency, and removal': testKustomize,
  'the chart takes over the install of 0.1.0, and fails no request': testUpgradeFromFirstRelease,
};
// STEPS picks some by a pattern. Most need the install.
const wanted = new RegExp(process.env.STEPS ?? '');
for (const [name, step] of Object.entries(steps).filter(([name]) => wanted.test(name))) {
  await t.test(name, (t) => step(t, cluster));
  if (t.passing()) continue;
  // Each step builds on those before it.
  console.error(await cluster.diagnose());
  break;
}

await storage.stop();
await cluster.stop();
