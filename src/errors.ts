export type ErrorCode =
  | 'invalid-input'
  | 'stale-output'
  | 'engine-missing'
  | 'engine-failed'
  | 'credentials'
  | 'aws'
  | 'refused'
  | 'over-limit'
  | 'blocked'
  | 'timeout'
  | 'paused'
  | 'interrupted';

/** A failure that the user can act on. `code` is stable; the message is for people. */
export class EksmithError extends Error {
  readonly code: ErrorCode;

  constructor(code: ErrorCode, message: string, options?: ErrorOptions) {
    super(message, options);
    this.name = 'EksmithError';
    this.code = code;
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
