// The output of the node-age commands.
import { groupBy } from '../../common/group-by.ts';
import { count, listOf, printable } from '../../common/text.ts';
import type { Status, Step } from '../../node-age/restore.ts';
import { currentTime, formatAge, formatTime } from '../../node-age/time.ts';

const MOST_NAMES = 10;

export interface Refusal {
  name: string;
  cause?: string;
}

export function formatTable(heading: string[], rows: string[][]): string {
  const lines = [heading, ...rows].map((row) => row.map(printable));
  const widths = heading.map((_, column) => lines.reduce((most, row) => Math.max(most, row[column]?.length ?? 0), 0));
  const pad = (cell: string, column: number): string => cell.padEnd(widths[column] ?? 0);
  return lines.map((row) => row.map(pad).join('   ').trimEnd()).join('\n');
}

export function listNames(nodes: { name: string }[]): string {
  const names = nodes.map(({ name }) => name);
  return printable(listOf(names, MOST_NAMES));
}

/** One line for each cause, since a missing key fails all Nodes alike. */
export function describeRefusals(refusals: Refusal[]): string {
  const byCause = groupBy(refusals, ({ cause = '' }) => cause);
  return [...byCause].map(([cause, nodes]) => `${listNames(nodes)}: ${printable(cause)}`).join('\n');
}

const NOTES: Partial<Record<Status, string>> = { unchanged: 'unchanged', missing: 'not found', refused: 'refused' };

export function formatPlan(steps: Step[]): string {
  const now = currentTime();
  const show = (time?: number): string => (time === undefined ? '-' : `${formatTime(time)} (${formatAge(now - time)})`);
  const noteOn = ({ status, ready }: Step): string => NOTES[status] ?? (ready ? '' : 'not Ready');
  return formatTable(
    ['NAME', 'OLD', 'NEW', 'NOTE'],
    steps.map((step) => [step.name, show(step.from), show(step.to), noteOn(step)]),
  );
}

const FAILURES = new Map<Status, string>([
  ['missing', 'not found; check the name, or run again once it has joined'],
  ['replaced', 'rejoined or got another time meanwhile, and was left alone; run again'],
  ['busy', 'is written to without pause, and was left alone; run again'],
]);

/** The Nodes that did not get their time, and why. Empty if there are none. */
export function describeFailures(steps: Step[]): string {
  return describeRefusals(
    steps.map(({ name, status, cause = FAILURES.get(status) }) => ({ name, cause })).filter(({ cause }) => cause),
  );
}

export function summarize(steps: Step[], status: 'planned' | 'changed'): string {
  const amount = (wanted: Status): number => steps.filter((step) => step.status === wanted).length;
  const changed = `${status === 'planned' ? 'Would change' : 'Changed'} ${count(amount(status), 'Node')}`;
  return amount('unchanged') > 0 ? `${changed}; ${amount('unchanged')} already had the time.` : `${changed}.`;
}

/** One line of the log of --watch. */
export function describeStep({ name, status, from = 0, to, cause = '' }: Step): string {
  const lines: Record<Status, string> = {
    missing: 'waiting for it to join',
    planned: 'waiting for it to be Ready',
    unchanged: `already has ${formatTime(to)}`,
    changed: `changed from ${formatTime(from)} to ${formatTime(to)}`,
    replaced: 'rejoined meanwhile; trying again',
    busy: 'is written to without pause; trying again',
    refused: `refused: ${printable(cause)}`,
  };
  return `${name}: ${lines[status]}`;
}

export function toJson({ name, status, from, to, ready, cause }: Step): object {
  return { name, status, old: from === undefined ? undefined : formatTime(from), new: formatTime(to), ready, cause };
}
