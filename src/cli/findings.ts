// The text output that check, audit and tree share.
import { styleText } from 'node:util';
import { count, printable } from '../common/text.ts';
import type { Severity } from '../policy/finding.ts';
import { describeObject, type ReportedFinding } from '../report/finding.ts';

type Style = 'red' | 'yellow' | 'cyan' | 'green' | 'bold' | 'dim';

const hasColour = process.stdout.isTTY && process.stdout.hasColors();
const SEVERITIES: Record<Severity, [Style, string]> = {
  violation: ['red', 'violation'],
  warning: ['yellow', 'warning'],
  'not-checked': ['cyan', 'not checked'],
};

/** Colours text, and escapes the control characters in it. */
export function paint(style: Style, text: string): string {
  return hasColour ? styleText(style, printable(text)) : printable(text);
}

export function describePlace({ file, line }: { file?: string; line?: number }): string {
  return file === undefined ? '' : `${file}${line === undefined ? '' : `:${line}`}: `;
}

export function describeSubject({ object, field }: ReportedFinding): string {
  return object ? `${describeObject(object)}${field ? `, ${field}` : ''}` : '';
}

export function formatHeading(finding: ReportedFinding): string {
  const { severity, rule } = finding;
  const heading = `${paint('bold', describePlace(finding))}${paint(...SEVERITIES[severity])} [${rule}] ${printable(describeSubject(finding))}`;
  return heading.trimEnd();
}

export function formatFinding(finding: ReportedFinding): string {
  return `${formatHeading(finding)}\n    ${printable(finding.message)}`;
}

export function summarize(findings: readonly ReportedFinding[]): string {
  const amount = (wanted: Severity): number => findings.filter(({ severity }) => severity === wanted).length;
  return `${count(amount('violation'), 'violation')}, ${count(amount('warning'), 'warning')}, ${amount('not-checked')} not checked`;
}

export function hasFailed(findings: readonly ReportedFinding[], strict = false): boolean {
  return findings.some(({ severity }) => severity === 'violation' || (strict && severity === 'not-checked'));
}
