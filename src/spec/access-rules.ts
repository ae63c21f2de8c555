import type { Report } from './problems.ts';
import type { Cluster } from './resolve.ts';

export function checkAccess(_cluster: Cluster, _report: Report): void {}
