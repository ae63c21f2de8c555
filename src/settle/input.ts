// What Terraform hands to settle. It is stored in state, so a change of meaning needs a new protocol number.
import { EksmithError } from '../errors.ts';
import type { Taint } from '../spec/group-schema.ts';
import type { Group, Size } from '../spec/resolve.ts';
import type { RolloutInput } from '../spec/rollout.ts';
import type { Identity } from '../terraform/root.ts';

export const PROTOCOL = 1;

export const ENVIRONMENT = {
  step: 'EKSMITH_STEP',
  input: 'EKSMITH_INPUT',
  identity: 'EKSMITH_IDENTITY',
  /** Followed by a number. Each group has its own, as Linux allows 128 KiB for one variable. */
  group: 'EKSMITH_GROUP_',
} as const;

export type Tags = Record<string, string>;

export type Purchase = { onDemandBase: number; onDemandPercent: number };

export interface WantedGroup {
  key: string;
  type: Group['type'];
  /** The name of the managed group, or of the Auto Scaling group. */
  name: string;
  template: { id: string; latest: number };
  pinnedVersion?: number;
  hold: boolean;
  size: Omit<Size, 'initial'>;
  /** Unset for a custom image. */
  version?: string;
  release?: string;
  /** What its nodes carry, to tell which pods fit there. */
  labels: Record<string, string>;
  taints: Taint[];
  instanceTypes: string[];
  /** For a self-managed group that has, or is to get, a mixed instances policy. */
  purchase?: Purchase;
  /** Tags for the Auto Scaling group alone. Those for instances are read from the newest template version. */
  hints: Tags;
  rollout: RolloutInput;
  renamedFrom?: string;
}

interface Target {
  protocol: number;
  owner: string;
  cluster: { name: string; region: string; version: string; arn?: string };
}

export interface Wanted extends Target {
  /** From `nodeDefaults`. */
  rollout: RolloutInput;
  groups: WantedGroup[];
}

/** What is known of a group before Terraform changes any. A new name prefix or role means a replacement. */
export interface IntendedGroup extends Pick<WantedGroup, 'key' | 'type' | 'hold' | 'renamedFrom'> {
  prefix: string;
  /** Only for a managed group. */
  roleArn?: string;
}

export interface Intended extends Target {
  groups: IntendedGroup[];
}

export interface Handover {
  cluster: { name: string; region: string; arn: string };
  /** False if something else manages the cluster. */
  ours: boolean;
  claims: { key: string; principal: string; admin: boolean }[];
}

export type StepInput = (
  | { step: 'handover'; input: Handover }
  | { step: 'guard'; input: Intended }
  | { step: 'settle'; input: Wanted }
) & {
  identity: Identity;
};

export function readStepInput(env: NodeJS.ProcessEnv): StepInput {
  const header = env[ENVIRONMENT.input];
  if (!header)
    throw new EksmithError('invalid-input', 'settle is the step that Terraform runs. Run `eksmith apply` instead.');
  const input = JSON.parse(header);
  if (input.protocol > PROTOCOL) {
    throw new EksmithError(
      'refused',
      'This eksmith is too old for eksmith.tf.json. Install the version that wrote it, and apply again.',
    );
  }
  const groups = Array.from({ length: input.groupCount }, (_, index) => {
    const group = env[`${ENVIRONMENT.group}${index}`];
    // A group that went missing on the way would be taken for one to remove.
    if (!group)
      throw new EksmithError(
        'invalid-input',
        `${ENVIRONMENT.group}${index} did not reach settle. Pass the whole environment on to eksmith.`,
      );
    return JSON.parse(group);
  });
  const identity = JSON.parse(env[ENVIRONMENT.identity] ?? '{}');
  return { step: env[ENVIRONMENT.step], input: { ...input, groups }, identity } as StepInput;
}
