import type { AutoScalingGroup, Instance, TagDescription } from '@aws-sdk/client-auto-scaling';
import type { Group, Member } from './group.ts';

export function describeMember({ machine, state, protected: ProtectedFromScaleIn }: Member): Instance {
  const { template } = machine;
  return {
    InstanceId: machine.id,
    InstanceType: machine.type,
    AvailabilityZone: machine.zone,
    LifecycleState: state,
    HealthStatus: 'Healthy',
    ProtectedFromScaleIn,
    LaunchConfigurationName: machine.launchConfigurationName,
    LaunchTemplate: template && {
      LaunchTemplateId: template.id,
      LaunchTemplateName: template.name,
      Version: String(template.version),
    },
  };
}

export function describeTags(group: Group): TagDescription[] {
  return [...group.tags.values()].map((tag) => ({
    ...tag,
    ResourceId: group.name,
    ResourceType: 'auto-scaling-group',
  }));
}

export function attached({ settings }: Group, type: 'elb' | 'elbv2'): string[] {
  return (settings.TrafficSources ?? []).filter(({ Type }) => Type === type).map(({ Identifier = '' }) => Identifier);
}

export function describeGroup(group: Group): AutoScalingGroup {
  const { settings } = group;
  return {
    ...(settings as AutoScalingGroup),
    AvailabilityZones: [...new Set(group.subnets.map((subnet) => subnet.zone))],
    Instances: group.members.map(describeMember),
    Tags: describeTags(group),
    SuspendedProcesses: [...group.suspended].map((ProcessName) => ({
      ProcessName,
      SuspensionReason: 'User suspended',
    })),
    LoadBalancerNames: attached(group, 'elb'),
    TargetGroupARNs: attached(group, 'elbv2'),
    // An update clears these with -1.
    DefaultInstanceWarmup: settings.DefaultInstanceWarmup === -1 ? undefined : settings.DefaultInstanceWarmup,
    InstanceMaintenancePolicy:
      settings.InstanceMaintenancePolicy?.MinHealthyPercentage === -1 ? undefined : settings.InstanceMaintenancePolicy,
  };
}
