/** Spells out control and direction characters, so that users' text cannot steer a terminal or forge a line. */
export function printable(text: string): string {
  return text.replace(
    /[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

/** A user's value, quoted and cut short, for use in a message. */
export function quote(value: string, limit = 80): string {
  return `"${printable(value.length > limit ? `${value.slice(0, limit)}...` : value)}"`;
}

/** "1 Pod", "2 Pods". */
export function count(amount: number, noun: string): string {
  return `${amount} ${noun}${amount === 1 ? '' : 's'}`;
}

/** "a, b and 3 more". */
export function listOf(items: readonly string[], limit: number): string {
  const shown = items.slice(0, limit).join(', ');
  return items.length > limit ? `${shown} and ${items.length - limit} more` : shown;
}

/** One argument of a command that people paste into a shell. */
export function shellWord(text: string): string {
  return /^[\w./+@][-\w./+@]*$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;
}

export type FieldPath = readonly (string | number)[];

/** A path as Kubernetes writes it: `spec.groups[0]`. */
export function fieldName(path: FieldPath): string {
  const steps = path.map((step) => {
    if (typeof step === 'number') return `[${step}]`;
    return /^[\w-]{1,80}$/.test(step) ? `.${step}` : `[${quote(step)}]`;
  });
  return steps.join('').replace(/^\./, '');
}
