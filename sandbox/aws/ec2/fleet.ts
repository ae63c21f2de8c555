// A region's instances, with their volumes and network interfaces.
import type { LaunchTemplateEbsBlockDeviceRequest, RequestLaunchTemplateData } from '@aws-sdk/client-ec2';
import type { Instance, InstanceEvents, Tags } from '../context.ts';
import type { ImageCatalogue } from '../images.ts';
import { AwsError } from '../protocol.ts';
import { toTagList } from '../tags.ts';
import { newId, specifiedTags, withTags } from './rules.ts';

export interface Subnet {
  id: string;
  zone: string;
  vpcId: string;
}

export interface LaunchRequest
  extends Pick<Instance, 'type' | 'spot' | 'groupName' | 'template' | 'launchConfigurationName' | 'roleArn'> {
  data: RequestLaunchTemplateData;
  subnet: Subnet;
  /** They win over the template's instance tags. */
  groupTags: Tags;
}

export interface Machine extends Instance {
  data: RequestLaunchTemplateData;
  rootDevice: string;
  volumes: Volume[];
  interfaces: Attached[];
}

export interface Attached {
  id: string;
  tags: Tags;
  machine: Machine;
}

export interface Volume extends Attached {
  device: string;
  ebs: LaunchTemplateEbsBlockDeviceRequest;
}

export function architectureOf(instanceType: string): 'arm64' | 'x86_64' {
  return /^(a1|[a-z]+\d+g)/.test(instanceType) ? 'arm64' : 'x86_64';
}

export function profileOf({ IamInstanceProfile }: RequestLaunchTemplateData): string | undefined {
  return IamInstanceProfile?.Arn || IamInstanceProfile?.Name || undefined;
}

export function securityGroupsOf(data: RequestLaunchTemplateData): string[] {
  return data.NetworkInterfaces?.[0]?.Groups ?? data.SecurityGroupIds ?? [];
}

function invalid(message: string): AwsError {
  return new AwsError('InvalidParameterValue', message);
}

export class Fleet {
  readonly machines = new Map<string, Machine>();
  readonly #region: string;
  readonly #images: ImageCatalogue;
  readonly #events: InstanceEvents;

  constructor(region: string, images: ImageCatalogue, events: InstanceEvents) {
    this.#region = region;
    this.#images = images;
    this.#events = events;
  }

  running(): Machine[] {
    return [...this.machines.values()].filter((machine) => machine.state === 'running');
  }

  /** The refusals of a dry run. */
  check(data: RequestLaunchTemplateData, type: string): void {
    const imageId = data.ImageId;
    if (!imageId) throw new AwsError('MissingParameter', 'The request must contain the parameter ImageId');
    if (!this.#images.exists(imageId)) {
      throw new AwsError('InvalidAMIID.NotFound', `The image id '[${imageId}]' does not exist`);
    }
    const wanted = this.#images.byId(imageId)?.architecture;
    if (wanted && wanted !== architectureOf(type)) {
      throw invalid(
        `The architecture '${architectureOf(type)}' of the specified instance type does not match the architecture '${wanted}' of the specified AMI.`,
      );
    }
    if (data.NetworkInterfaces?.length && data.SecurityGroupIds?.length) {
      throw invalid(
        'Network interfaces and an instance-level security groups may not be specified on the same request',
      );
    }
  }

  launch({ data, subnet, groupTags, ...origin }: LaunchRequest): Machine {
    this.check(data, origin.type);
    const imageId = data.ImageId ?? '';
    const number = this.machines.size;
    const privateIp = `10.0.${Math.floor(number / 250)}.${(number % 250) + 4}`;
    const domain = this.#region === 'us-east-1' ? 'ec2.internal' : `${this.#region}.compute.internal`;
    const machine: Machine = {
      ...origin,
      id: newId('i'),
      region: this.#region,
      zone: subnet.zone,
      subnetId: subnet.id,
      vpcId: subnet.vpcId,
      imageId,
      privateIp,
      privateDnsName: `ip-${privateIp.replaceAll('.', '-')}.${domain}`,
      securityGroupIds: securityGroupsOf(data),
      userData: Buffer.from(data.UserData ?? '', 'base64').toString(),
      instanceProfile: profileOf(data),
      tags: instanceTags({ data, subnet, groupTags, ...origin }),
      launchTime: new Date(),
      state: 'running',
      data,
      rootDevice: this.#images.byId(imageId)?.rootDevice ?? '/dev/xvda',
      volumes: [],
      interfaces: [],
    };
    this.#attach(machine);
    this.machines.set(machine.id, machine);
    this.#events.emit('launched', machine);
    return machine;
  }

  terminate(machine: Machine): void {
    if (machine.state === 'terminated') return;
    Object.assign(machine, { state: 'terminated', volumes: [], interfaces: [] });
    this.#events.emit('terminated', machine.id);
  }

  #attach(machine: Machine): void {
    const { BlockDeviceMappings = [], NetworkInterfaces = [{}], TagSpecifications } = machine.data;
    const tagsFor = (type: string): Tags => withTags({}, specifiedTags(TagSpecifications, type));
    const bottlerocket = this.#images.byId(machine.imageId)?.family === 'bottlerocket';
    const sizes = bottlerocket ? { '/dev/xvda': 2, '/dev/xvdb': 20 } : { [machine.rootDevice]: 20 };
    const disks = new Map<string, Volume['ebs']>(
      Object.entries(sizes).map(([device, VolumeSize]) => [device, { VolumeSize, VolumeType: 'gp3' }]),
    );
    for (const { DeviceName = '', Ebs } of BlockDeviceMappings) {
      if (Ebs) disks.set(DeviceName, { ...disks.get(DeviceName), ...Ebs });
    }
    machine.volumes = [...disks].map(([device, ebs]) => ({
      id: newId('vol'),
      tags: tagsFor('volume'),
      machine,
      device,
      ebs,
    }));
    machine.interfaces = NetworkInterfaces.map(() => ({
      id: newId('eni'),
      tags: tagsFor('network-interface'),
      machine,
    }));
  }
}

function instanceTags({ data, groupTags, groupName, template, spot }: LaunchRequest): Tags {
  const created = ['instance', 'volume', 'network-interface', ...(spot ? ['spot-instances-request'] : [])];
  const absent = data.TagSpecifications?.find(({ ResourceType = '' }) => !created.includes(ResourceType));
  if (absent) throw invalid(`Tags were specified for '${absent.ResourceType}', which this request does not create.`);

  const tags = withTags(withTags({}, specifiedTags(data.TagSpecifications, 'instance')), toTagList(groupTags));
  const unreadable = Object.keys(tags).find((key) => !/^[\w+\-=.,:@]+$/.test(key));
  if (unreadable && data.MetadataOptions?.InstanceMetadataTags === 'enabled') {
    throw invalid(`'${unreadable}' is not a valid tag key when tags are in the instance metadata.`);
  }
  return {
    ...tags,
    'aws:autoscaling:groupName': groupName,
    ...(template && {
      'aws:ec2launchtemplate:id': template.id,
      'aws:ec2launchtemplate:version': String(template.version),
    }),
  };
}
