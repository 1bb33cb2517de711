// A time is a number of whole Unix seconds, which is all that Kubernetes keeps.
import { InputError } from '../common/errors.ts';
import { quote } from '../common/text.ts';

const MINUTE = 60;
const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;
const YEAR = 365 * DAY;

const CALENDAR_TIME = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d:\d\d)(?:\.\d+)? ?(Z|[+-]\d\d:?\d\d)?)?$/i;
const AGE = /^(?:(\d+)y)?(?:(\d+)d)?(?:(\d+)h)?(?:(\d+)m)?(?:(\d+)s)?$/;
const AGE_UNITS = [YEAR, DAY, HOUR, MINUTE, 1];
/** As Unix seconds, a shorter number is before 1973-03-04. It is more likely a year, a date or an age. */
const FEWEST_UNIX_DIGITS = 9;

export function currentTime(): number {
  return Math.floor(Date.now() / 1000);
}

/** Reads a time as a user gives it: RFC 3339, a date, Unix seconds or an age. It must lie between 1970 and `now`. */
export function parseTime(text: string, now: number): number {
  const time = parseAnyForm(text.trim(), now);
  if (time > now) throw new InputError(`${quote(text)} is in the future; it is now ${formatTime(now)}`);
  if (time < 0) throw new InputError(`${quote(text)} is before 1970`);
  return time;
}

function parseAnyForm(text: string, now: number): number {
  if (/^\d+$/.test(text)) {
    if (text.length >= FEWEST_UNIX_DIGITS) return Number(text);
    throw new InputError(`${quote(text)} is ambiguous; write a date as 2021-03-12, or an age as 550d`);
  }
  const age = text && AGE.exec(text);
  if (age) return AGE_UNITS.reduce((time, unit, index) => time - unit * Number(age[index + 1] ?? 0), now);
  return parseCalendarTime(text);
}

/** Reads RFC 3339, or a date as midnight UTC. */
export function parseCalendarTime(text: string): number {
  const match = CALENDAR_TIME.exec(text);
  if (!match) {
    throw new InputError(`${quote(text)} is not a time; write 2021-03-12T21:48:27Z, 2021-03-12, 1615585707 or 550d`);
  }
  const [, date = '', clock, zone] = match;
  if (clock && !zone) throw new InputError(`${quote(text)} has no time zone; add Z for UTC, or an offset like +01:00`);
  const local = `${date}T${clock ?? '00:00:00'}`;
  const time = Date.parse(local + (zone ?? 'Z').toUpperCase()) / 1000;
  // Date.parse takes 30 February for 2 March.
  if (Number.isNaN(time) || !new Date(`${local}Z`).toISOString().startsWith(local)) {
    throw new InputError(`${quote(text)} is an impossible date or time`);
  }
  return time;
}

export function formatTime(time: number): string {
  return new Date(time * 1000).toISOString().replace('.000', '');
}

/** The AGE column of kubectl, which rounds more as the age grows. */
export function formatAge(age: number): string {
  const part = (amount: number, unit: string): string => `${Math.floor(amount)}${unit}`;
  const rest = (amount: number, unit: string): string => (amount >= 1 ? part(amount, unit) : '');
  if (age < -1) return '<invalid>';
  if (age < 2 * MINUTE) return part(Math.max(age, 0), 's');
  if (age < 10 * MINUTE) return part(age / MINUTE, 'm') + rest(age % MINUTE, 's');
  if (age < 3 * HOUR) return part(age / MINUTE, 'm');
  if (age < 8 * HOUR) return part(age / HOUR, 'h') + rest((age % HOUR) / MINUTE, 'm');
  if (age < 2 * DAY) return part(age / HOUR, 'h');
  if (age < 8 * DAY) return part(age / DAY, 'd') + rest((age % DAY) / HOUR, 'h');
  if (age < 2 * YEAR) return part(age / DAY, 'd');
  if (age < 8 * YEAR) return part(age / YEAR, 'y') + rest((age % YEAR) / DAY, 'd');
  return part(age / YEAR, 'y');
}
