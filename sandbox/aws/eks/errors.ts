import { AwsError } from '../protocol.ts';

export function invalidParameter(message: string): AwsError {
  return new AwsError('InvalidParameterException', message);
}

export function invalidRequest(message: string): AwsError {
  return new AwsError('InvalidRequestException', message);
}

export function inUse(message: string): AwsError {
  return new AwsError('ResourceInUseException', message, 409);
}

export function limitExceeded(message: string): AwsError {
  return new AwsError('ResourceLimitExceededException', message);
}

/** Refuses the request with InvalidParameterException unless the condition holds. */
export function check(condition: unknown, message: string): asserts condition {
  if (!condition) throw invalidParameter(message);
}

export function found<T>(value: T | undefined, message: string): T {
  if (value === undefined) throw new AwsError('ResourceNotFoundException', message, 404);
  return value;
}

export function checkName(kind: string, name: string | undefined, maxLength: number): asserts name is string {
  check(
    name && name.length <= maxLength && /^[0-9A-Za-z][\w-]*$/.test(name),
    `The ${kind} name must be 1 to ${maxLength} characters and match ^[0-9A-Za-z][A-Za-z0-9\\-_]*`,
  );
}

/** For work that outlives its request. */
export function reportFailure(error: unknown): void {
  console.error('sandbox EKS:', error);
}
