import { NEEDS_CONTROLLERS } from '../../support/controllers.ts';
import { startPlatform } from '../../support/platform.ts';

/** Kubernetes' own roles, such as admin, are empty until kube-controller-manager has filled them in. */
export const HAS_ROLES = !NEEDS_CONTROLLERS.skip;

/** A control plane with paasgate's webhook and controller. All of it goes when the process exits. */
export function startPlayground() {
  console.log("Starting a Kubernetes control plane, and paasgate's webhook and controller, on loopback...");
  if (!HAS_ROLES) console.log('.tools/bin lacks kube-controller-manager, so only the admin has rights here.');
  return startPlatform({ settings: { paas: { maxNamespaces: 100 } } });
}
