import type { Branch, Tree } from '../../report/tree.ts';
import { printable } from '../../common/text.ts';
import { paint } from '../findings.ts';

const SOURCES: Record<Branch['source'], string> = {
  system: 'system namespace',
  namespaces: 'spec.namespaces',
  capabilities: 'capability',
  paasns: 'PaasNS',
  none: 'nothing asks for it',
};

export function drawTree({ paas, terminating, namespaces }: Tree): string {
  const lasts = lastChildren(namespaces);
  const indents = [''];
  const lines = namespaces.map((branch) => {
    const indent = indents[branch.depth] ?? '';
    indents[branch.depth + 1] = indent + (lasts.has(branch) ? '    ' : '│   ');
    return `${indent}${lasts.has(branch) ? '└' : '├'}── ${describe(branch)}`;
  });
  return [paint('bold', paas) + (terminating ? `  ${paint('yellow', 'being deleted')}` : ''), ...lines].join('\n');
}

function lastChildren(branches: readonly Branch[]): Set<Branch> {
  return new Set(new Map(branches.map((branch) => [branch.parent, branch])).values());
}

function describe({ namespace, source, status, detail }: Branch): string {
  const colour = ['conflict', 'invalid', 'loop'].includes(status) ? 'red' : 'yellow';
  const problem = status === 'ok' ? '' : `  ${paint(colour, detail ? `${status}: ${detail}` : status)}`;
  return `${printable(namespace)}  ${paint('dim', `(${SOURCES[source]})`)}${problem}`;
}
