/** `warn` says what would happen, and changes nothing. */
export type Mode = 'enforce' | 'warn' | 'off';
