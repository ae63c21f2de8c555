import type { Lock } from '../spec/lock.ts';
import type { Cluster } from '../spec/resolve.ts';
import type { Address, Document } from '../terraform/document.ts';
import type { Text, Value } from '../terraform/expression.ts';
import type { Root } from '../terraform/root.ts';

/** What every builder reads, and the document that it adds to. */
export interface Context {
  cluster: Cluster;
  lock: Lock;
  root: Root;
  document: Document;
  /** What nodes need in order to work. Every group depends on these, so they outlive its drain. */
  nodeNeeds: Address[];
}

export interface Network {
  vpcId: Text;
  subnetIds: Value;
}

/** A value that the lock must hold by the time that the file is compiled. */
export function locked<T>(value: T | undefined, what: string): T {
  if (value === undefined) throw new Error(`The lock has no entry for ${what}. Run \`eksmith synth\`.`);
  return value;
}
