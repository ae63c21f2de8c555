import type { Address } from '../terraform/document.ts';
import { addAutoMode } from './auto-mode.ts';
import type { Context, Network } from './context.ts';
import { addFargate } from './fargate.ts';
import { addKarpenter } from './karpenter.ts';

/** Returns what must exist before pods can run on it. */
export function addOtherCompute(context: Context, network: Network): Address[] {
  addKarpenter(context);
  return [...addFargate(context, network), ...addAutoMode(context)];
}
