import type { Report } from './problems.ts';
import type { Cluster } from './resolve.ts';

export function checkCompute(_cluster: Cluster, _report: Report): void {}
