import type { Address } from '../terraform/document.ts';
import type { Context, Network } from './context.ts';

/** Returns what must exist before pods can run on it. */
export function addOtherCompute(_context: Context, _network: Network): Address[] {
  return [];
}
