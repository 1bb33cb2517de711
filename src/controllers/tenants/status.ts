// What the status of a Paas and of a PaasNS says.
import { messageOf } from '../../common/errors.ts';
import { count, listOf, printable, quote } from '../../common/text.ts';
import type { Release } from '../../policy/provisioning/release.ts';
import type { Problem } from '../../policy/provisioning/requests.ts';
import type { QuotaState } from '../quota/reconciler.ts';
import type { Condition, Status } from './kinds.ts';
import type { Outcome, Tenant } from './namespaces.ts';

const MAX_MESSAGE_LENGTH = 600;
const MAX_NAMES_SHOWN = 10;

export const RELEASE_MESSAGES: Record<Release, string> = {
  deleting: 'Nothing asks for it any more, so it is being deleted.',
  claims: 'Nothing asks for it any more. It is kept while it holds a PersistentVolumeClaim or a VolumeSnapshot.',
  orphaned: 'Nothing asks for it, and no deletion was seen. It is kept until it is asked for, or an admin deletes it.',
};

export function failure(error: unknown): Problem {
  return { reason: 'ProvisioningFailed', message: printable(messageOf(error).slice(0, MAX_MESSAGE_LENGTH)) };
}

export function problemOf({ stored, problem, error }: Outcome): Problem | undefined {
  if (stored?.terminating) return { reason: 'Terminating', message: 'It is being deleted.' };
  if (error !== undefined) return failure(error);
  const release = stored?.marks.release;
  return release ? { reason: 'Released', message: RELEASE_MESSAGES[release] } : problem;
}

/** A namespace that only a PaasNS asks for does not count for Ready, so a team cannot fail the platform's rollout. */
export function paasStatus(
  { requests }: Tenant,
  outcomes: readonly Outcome[],
  { quota, problem, notProvided }: { quota?: QuotaState; problem?: Problem; notProvided: readonly string[] },
): Status {
  const problems = new Map(outcomes.map((outcome) => [outcome.name, problemOf(outcome)]));
  const [first, ...others] = [...problems].flatMap(([name, found]) =>
    found && requests.get(name)?.isDeclared ? [about(name, found)] : [],
  );
  const more = others.length > 0 ? ` See status.namespaces for ${others.length} more.` : '';
  const cause = problem ?? (first && { ...first, message: first.message + more });
  const ready = [...problems.values()].filter((found) => !found).length;
  return {
    conditions: [readyCondition(cause, `${count(ready, 'namespace')} ready.`), ...supportConditions(notProvided)],
    namespaces: [...problems].map(([name, found]) =>
      found ? { name, state: found.reason, message: found.message } : { name, state: 'Ready' },
    ),
    namespaceCount: outcomes.filter(({ stored }) => stored).length,
    ...(quota && { quota: quota.pools, usage: quota.summary }),
  };
}

export function paasNsStatus(namespace: string, problem: Problem | undefined, notProvided: readonly string[]): Status {
  const ready = readyCondition(problem, `Namespace ${quote(namespace)} is ready.`);
  return { namespace, conditions: [ready, ...supportConditions(notProvided)] };
}

export function about(namespace: string, { reason, message }: Problem): Problem {
  return { reason, message: `Namespace ${quote(namespace)}: ${message}` };
}

export function readyCondition(problem: Problem | undefined, message = ''): Condition {
  return {
    type: 'Ready',
    ...(problem ? { status: 'False', ...problem } : { status: 'True', reason: 'Provisioned', message }),
  };
}

function supportConditions(notProvided: readonly string[]): Condition[] {
  if (notProvided.length === 0) return [];
  const message = `paasgate does not provide ${listOf(notProvided, MAX_NAMES_SHOWN)}.`;
  return [{ type: 'Supported', status: 'False', reason: 'NotProvided', message }];
}
