// How check, audit and tree put things.
import { styleText } from 'node:util';
import { count, printable } from '../common/text.ts';
import { describeObject, type Remark, type Severity } from '../survey/remark.ts';

type Style = 'red' | 'yellow' | 'cyan' | 'green' | 'bold' | 'dim';

const hasColour = process.stdout.isTTY && process.stdout.hasColors();
const SEVERITIES: Record<Severity, [Style, string]> = {
  violation: ['red', 'violation'],
  warning: ['yellow', 'warning'],
  'not-checked': ['cyan', 'not checked'],
};

/** Users' text is made safe for a terminal here, too. */
export function paint(style: Style, text: string): string {
  return hasColour ? styleText(style, printable(text)) : printable(text);
}

export function describePlace({ file, line }: { file?: string; line?: number }): string {
  return file === undefined ? '' : `${file}${line === undefined ? '' : `:${line}`}: `;
}

export function describeSubject({ object, field }: Remark): string {
  return object ? `${describeObject(object)}${field ? `, ${field}` : ''}` : '';
}

export function formatRemark(remark: Remark): string {
  const { severity, rule, message } = remark;
  const heading = `${paint('bold', describePlace(remark))}${paint(...SEVERITIES[severity])} [${rule}] ${printable(describeSubject(remark))}`;
  return `${heading.trimEnd()}\n    ${printable(message)}`;
}

export function summarize(remarks: readonly Remark[]): string {
  const amount = (wanted: Severity): number => remarks.filter(({ severity }) => severity === wanted).length;
  return `${count(amount('violation'), 'violation')}, ${count(amount('warning'), 'warning')}, ${amount('not-checked')} not checked`;
}

export function hasFailed(remarks: readonly Remark[], strict = false): boolean {
  return remarks.some(({ severity }) => severity === 'violation' || (strict && severity === 'not-checked'));
}
