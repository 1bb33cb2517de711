/** A look-up that failed. A team reads the message, so it holds no text from the registry; the log gets `cause`. */
export class LookupError extends Error {}

/** A failure that other images of the registry would meet too. */
export class RegistryDownError extends LookupError {}
