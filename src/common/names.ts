export const MAX_LABEL_LENGTH = 63;
export const MAX_NAME_LENGTH = 253;

const LABEL = /^[a-z0-9]([-a-z0-9]*[a-z0-9])?$/;

/** What a namespace may be called. */
export function isDnsLabel(name: string): boolean {
  return name.length <= MAX_LABEL_LENGTH && LABEL.test(name);
}

/** What most other objects may be called. */
export function isDnsSubdomain(name: string): boolean {
  return name.length <= MAX_NAME_LENGTH && name.split('.').every((part) => LABEL.test(part));
}

/** A name for a message that may end up in an Event, where no free text from a request may go. */
export function validName(name = ''): string {
  return name.length <= MAX_NAME_LENGTH && /^[a-z0-9][-./a-z0-9]*$/i.test(name) ? name : '(invalid name)';
}
