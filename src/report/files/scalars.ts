// Plain scalars as kubectl's YAML library reads them: most of YAML 1.1, and some of Go's number syntax.
import { FAILSAFE_SCHEMA, Type } from 'js-yaml';
import { ANY_TAG } from '../../common/yaml-outline.ts';

const NULL = /^(~|null|Null|NULL|)$/;
const TRUE = /^(y|Y|yes|Yes|YES|true|True|TRUE|on|On|ON)$/;
const FALSE = /^(n|N|no|No|NO|false|False|FALSE|off|Off|OFF)$/;
const NUMBER = /^[-+]?(0x[\da-f]+|0o[0-7]+|0b[01]+|(\.\d+|\d+(\.\d*)?)(e[-+]?\d+)?)$/i;

function numberOf(text: string): number {
  const digits = /^([-+\d]|\.\d)/.test(text) ? text.replaceAll('_', '') : '';
  if (!NUMBER.test(digits)) return NaN;
  const size = Number(digits.replace(/^[-+]/, '').replace(/^0([0-7]+)$/, '0o$1'));
  return digits.startsWith('-') && size > 0 ? -size : size;
}

/** Each `<<` is read as this and a serial number, since kubectl merges in another order than the library does. */
export const MERGE_KEY = '\0<<';
let merges = 0;

function scalar(tag: string, fits: (text: string) => boolean, construct: (text: string) => unknown): Type {
  const resolve = (text: string | null): boolean => fits(text ?? '');
  return new Type(`tag:yaml.org,2002:${tag}`, { kind: 'scalar', resolve, construct });
}

const isNull = (text: string): boolean => NULL.test(text);
const isBoolean = (text: string): boolean => TRUE.test(text) || FALSE.test(text);
const isNumber = (text: string): boolean => Number.isFinite(numberOf(text));
const isMerge = (text: string): boolean => text === '<<';
const fromBase64 = (text: string): string => Buffer.from(text, 'base64').toString();

export const KUBECTL_SCHEMA = FAILSAFE_SCHEMA.extend({
  implicit: [
    scalar('null', isNull, () => null),
    scalar('bool', isBoolean, (text) => TRUE.test(text)),
    scalar('int', isNumber, numberOf),
    scalar('merge-key', isMerge, () => `${MERGE_KEY}${merges++}`),
  ],
  explicit: [scalar('float', isNumber, numberOf), scalar('binary', () => true, fromBase64), ...ANY_TAG],
});
