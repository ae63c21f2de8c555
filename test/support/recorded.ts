import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const folder = process.env.EKSMITH_RECORDED_DATA || fileURLToPath(new URL('../../../shared/data', import.meta.url));

/** Recorded terraform-aws-eks deployments and plans are not in the repository. Their tests are skipped without them. */
export const hasRecorded = existsSync(folder);

export function recorded(...path: string[]): string {
  return join(folder, ...path);
}
