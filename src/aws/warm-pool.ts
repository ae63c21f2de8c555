import { type LaunchTemplateSpecification, paginateDescribeWarmPool } from '@aws-sdk/client-auto-scaling';
import { TerminateInstancesCommand } from '@aws-sdk/client-ec2';
import { collect, each } from './batches.ts';
import { ignore, type Session } from './session.ts';

/**
 * Warm instances keep the template that launched them, so a roll would be handed old nodes as its new ones.
 * Auto Scaling won't terminate them on request. EC2 does, and the pool then fills again from the new template.
 */
export async function renewWarmPool(
  { autoScaling: client, ec2 }: Session,
  AutoScalingGroupName: string,
  template: LaunchTemplateSpecification,
  instanceTypes: string[],
): Promise<void> {
  const instances = await collect(
    paginateDescribeWarmPool({ client }, { AutoScalingGroupName }),
    (page) => page.Instances,
  );
  const outdated = instances.filter(
    ({ LifecycleState = '', LaunchTemplate, InstanceType = '' }) =>
      /^Warmed:(?!Terminat)/.test(LifecycleState) &&
      (LaunchTemplate?.LaunchTemplateId !== template.LaunchTemplateId ||
        LaunchTemplate?.Version !== template.Version ||
        !instanceTypes.includes(InstanceType)),
  );
  await each(outdated, ({ InstanceId = '' }) =>
    ec2.send(new TerminateInstancesCommand({ InstanceIds: [InstanceId] })).catch(ignore('InvalidInstanceID.NotFound')),
  );
}
