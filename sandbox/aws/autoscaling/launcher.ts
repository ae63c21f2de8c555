// What a group launches from, and where: templates, launch configurations, profiles and subnets.
import type { LaunchConfiguration, LaunchTemplateSpecification } from '@aws-sdk/client-auto-scaling';
import type { EC2, RequestLaunchTemplateData } from '@aws-sdk/client-ec2';
import type { IAM } from '@aws-sdk/client-iam';
import type { LaunchTemplates, TemplateVersion } from '../context.ts';
import { type Fleet, type LaunchRequest, profileOf, type Subnet, securityGroupsOf } from '../ec2/fleet.ts';
import { ifMissing } from '../moto.ts';
import { AwsError } from '../protocol.ts';
import type { Settings } from './group.ts';
import { invalid } from './rules.ts';

export interface Source extends Pick<LaunchRequest, 'data' | 'template' | 'launchConfigurationName' | 'roleArn'> {
  types: [string, ...string[]];
}

interface Services {
  fleet: Fleet;
  launchTemplates: LaunchTemplates;
  ec2: EC2;
  iam: IAM;
}

function asTemplateData(configuration: LaunchConfiguration): RequestLaunchTemplateData {
  const { SecurityGroups, IamInstanceProfile, InstanceMonitoring, SpotPrice, ...alike } = configuration;
  return {
    ...(alike as RequestLaunchTemplateData),
    SecurityGroupIds: SecurityGroups,
    IamInstanceProfile: { Name: IamInstanceProfile },
    Monitoring: InstanceMonitoring,
    InstanceMarketOptions: SpotPrice ? { MarketType: 'spot' } : undefined,
  };
}

function asTemplateProblem(error: unknown): unknown {
  return error instanceof AwsError
    ? invalid(`You must use a valid fully-formed launch template. ${error.message}`)
    : error;
}

export class Launcher {
  readonly configurations = new Map<string, LaunchConfiguration>();
  readonly #services: Services;

  constructor(services: Services) {
    this.#services = services;
  }

  /** Throws if the template, its profile or one of its security groups is gone. */
  async source(settings: Settings): Promise<Source> {
    const { data, ...origin } = this.#origin(settings);
    const overrides = settings.MixedInstancesPolicy?.LaunchTemplate?.Overrides ?? [];
    const [first = data.InstanceType ?? 'm1.small', ...others] = overrides.flatMap((each) => each.InstanceType ?? []);
    const [roleArn] = await Promise.all([this.#roleOf(profileOf(data)), this.#checkGroups(securityGroupsOf(data))]);
    return { ...origin, data, roleArn, types: [first, ...others] };
  }

  /** The dry run that creating or updating a group makes. */
  async check(settings: Settings): Promise<void> {
    try {
      const { data, types } = await this.source(settings);
      for (const type of types) this.#services.fleet.check(data, type);
      if (settings.MixedInstancesPolicy && data.InstanceMarketOptions?.MarketType === 'spot') {
        throw invalid('A template that requests Spot Instances cannot be used with a mixed instances policy.');
      }
    } catch (error) {
      throw settings.LaunchConfigurationName ? error : asTemplateProblem(error);
    }
  }

  /** A group reports both the id and the name of its template, and the version as it was given. */
  complete(specification: LaunchTemplateSpecification): LaunchTemplateSpecification {
    if (specification.LaunchTemplateId && specification.LaunchTemplateName) {
      throw invalid('Valid requests must contain either launchTemplateId or LaunchTemplateName');
    }
    try {
      const { id, name } = this.#resolve(specification);
      return { LaunchTemplateId: id, LaunchTemplateName: name, Version: specification.Version || '$Default' };
    } catch (error) {
      throw asTemplateProblem(error);
    }
  }

  /** Without subnets, a group launches into its zones' default ones. */
  async subnets(identifier: string | undefined, zones: string[] = []): Promise<Subnet[]> {
    const ids = identifier ? identifier.split(',').map((id) => id.trim()) : undefined;
    if (!ids && zones.length === 0) throw invalid('At least one Availability Zone or VPC Subnet is required.');
    const Filters = [
      { Name: 'availability-zone', Values: zones },
      { Name: 'default-for-az', Values: ['true'] },
    ];
    const found = await this.#services.ec2.describeSubnets(ids ? { SubnetIds: ids } : { Filters }).catch(ifMissing);
    const subnets = (found?.Subnets ?? []).map(({ SubnetId = '', AvailabilityZone = '', VpcId = '' }) => ({
      id: SubnetId,
      zone: AvailabilityZone,
      vpcId: VpcId,
    }));
    if (subnets.length < new Set(ids ?? zones).size) throw invalid(`The subnet ID '${ids ?? zones}' does not exist`);
    if (new Set(subnets.map((subnet) => subnet.vpcId)).size > 1) throw invalid('The subnets must be in the same VPC');
    return subnets.sort((a, b) => a.zone.localeCompare(b.zone));
  }

  #origin(settings: Settings): Omit<Source, 'types'> {
    const specification =
      settings.LaunchTemplate ?? settings.MixedInstancesPolicy?.LaunchTemplate?.LaunchTemplateSpecification;
    if (specification) {
      const { id, name, version, data } = this.#resolve(specification);
      return { data, template: { id, name, version } };
    }
    const name = settings.LaunchConfigurationName;
    const configuration = this.configurations.get(name ?? '');
    if (!configuration) throw invalid(`Launch configuration name not found - ${name}`);
    return { data: asTemplateData(configuration), launchConfigurationName: name };
  }

  #resolve({ LaunchTemplateId, LaunchTemplateName, Version }: LaunchTemplateSpecification): TemplateVersion {
    return this.#services.launchTemplates.resolve({ id: LaunchTemplateId, name: LaunchTemplateName, version: Version });
  }

  async #roleOf(profile: string | undefined): Promise<string | undefined> {
    if (!profile) return undefined;
    const InstanceProfileName = profile.split('/').at(-1);
    const found = await this.#services.iam.getInstanceProfile({ InstanceProfileName }).catch(ifMissing);
    if (!found) throw invalid(`Value (${profile}) for parameter iamInstanceProfile is invalid.`);
    return found.InstanceProfile?.Roles?.[0]?.Arn;
  }

  async #checkGroups(GroupIds: string[]): Promise<void> {
    if (GroupIds.length === 0) return;
    const found = await this.#services.ec2.describeSecurityGroups({ GroupIds }).catch(ifMissing);
    if (!found) throw invalid(`The security group '${GroupIds}' does not exist.`);
  }
}
