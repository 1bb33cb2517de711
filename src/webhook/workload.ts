import { setTimeout as sleep } from 'node:timers/promises';
import { valueAt } from '../common/untyped.ts';
import { validate } from '../common/validate.ts';
import { isPod, isWorkload } from '../policy/fsgroup/pod.schema.ts';
import { previewWorkload } from '../policy/fsgroup/preview.ts';
import type { VolumeFinding } from '../policy/fsgroup/result.ts';
import type { FsGroupSettings } from '../policy/fsgroup/settings.ts';
import { labelBesideTemplate, templatePathOf } from '../policy/fsgroup/templates.ts';
import { ImageAnswers } from '../registry/image-answers.ts';
import type { ImageUsers } from '../registry/image-users.ts';
import { allowed, type Decision } from './decision.ts';
import type { Handler } from './handler.ts';
import { isAheadOfCache } from './pod.ts';
import type { AdmissionRequest } from './review.schema.ts';
import type { Services } from './services.ts';

const KINDS: Record<'apps' | 'batch', Record<string, string>> = {
  apps: { deployments: 'Deployment', statefulsets: 'StatefulSet', daemonsets: 'DaemonSet' },
  batch: { jobs: 'Job', cronjobs: 'CronJob' },
};

const WATCH_LAG_MS = 100;

/** A Pod's warnings go to its controller. This gives them to whoever applies the workload, and never denies. */
export class WorkloadHandler implements Handler {
  /** It changes nothing, but its answers tell of claims, as the Pod handler's do, so it shares that secret path. */
  readonly route = '/mutate';
  readonly resources: readonly string[];

  constructor(
    readonly group: 'apps' | 'batch',
    private readonly settings: FsGroupSettings,
    private readonly services: Services,
    private readonly images: ImageUsers,
  ) {
    this.resources = Object.keys(KINDS[group]);
  }

  async review(request: AdmissionRequest, deadline: number): Promise<Decision> {
    const { settings, services } = this;
    const { cache, live } = services;
    const { namespace = '', object } = request;
    if (settings.mode === 'off' || request.subResource || !object) return allowed('ignored');
    const kind = KINDS[this.group][request.resource.resource] ?? '';
    const path = templatePathOf(kind);
    const template = validate(isPod, valueAt(object, ...path), ['request', 'object', ...path]);
    const { metadata, spec } = validate(isWorkload, object, ['request', 'object']);
    const workload = { kind, name: metadata?.name ?? '', namespace, spec, template };

    const asker = { tenant: `Workload/${cache.tenantOf(namespace)}`, deadline };
    const images = new ImageAnswers(this.images, deadline);
    const { imageUser } = images;
    const preview = (): Promise<VolumeFinding[]> =>
      images.settle(() =>
        live.confirm(asker, (facts) => previewWorkload(workload, { namespace, facts, settings, imageUser })),
      );
    let findings = await preview();
    if (findings.some(({ volumes }) => volumes.some((volume) => isAheadOfCache(volume, cache)))) {
      findings = await sleep(WATCH_LAG_MS).then(preview);
    }
    // The look-up goes on, and may well end before the first Pod comes.
    if (images.isLate) findings = findings.filter(({ rule }) => rule !== 'unknown-user');
    return allowed('allowed', [...labelBesideTemplate(kind, { metadata }, template), ...findings]);
  }

  /** The Pods will be reviewed themselves, so there is nothing to tell. */
  fallback(): Decision {
    return allowed('unchecked');
  }
}
