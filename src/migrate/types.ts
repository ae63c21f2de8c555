import type { Lock } from '../spec/lock.ts';
import type { ClusterInput } from '../spec/schema.ts';
import type { Address } from '../terraform/document.ts';
import type { Ref } from '../terraform/expression.ts';

/** What the state can't tell. */
export interface Facts {
  /** From AWS, because older providers don't record it. */
  authenticationMode: 'CONFIG_MAP' | 'API_AND_CONFIG_MAP' | 'API';
  /** The names of the images that self-managed groups launch, by id. One that AWS doesn't describe is absent. */
  imageNames: Map<string, string>;
  /** The module call's own expressions for its VPC and subnets, where they are valid in the root. */
  network: { vpcId?: Ref; subnetIds?: Ref };
}

export interface Translation {
  file: ClusterInput;
  /** Each image's `ids` may lack the region, which is then looked up by release. */
  lock: Lock;
  /** The new address of each resource that eksmith models, by its old one. The other AWS resources are kept. */
  modelled: Map<string, Address>;
  /** What could not be translated, and what became of it. */
  notes: string[];
}

/** New contents by path from the root's folder. Null deletes a file. */
export type FileEdits = Map<string, string | null>;
