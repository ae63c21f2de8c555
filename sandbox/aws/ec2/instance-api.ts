import type { EC2, Instance, InstanceState, NetworkInterface, Volume as VolumeReply } from '@aws-sdk/client-ec2';
import type { Tags } from '../context.ts';
import type { Fields, Filter } from '../listing.ts';
import { ACCOUNT, AwsError, partitionOf } from '../protocol.ts';
import { type Operations, PASS } from '../query.ts';
import { toTagList } from '../tags.ts';
import { type Attached, architectureOf, type Fleet, type Machine, type Volume } from './fleet.ts';
import { listing } from './rules.ts';

const PAGE = { min: 5, max: 1000, default: 1000 };
const MAX_FILTER_VALUES = 200;

const INSTANCE_FIELDS: Fields<Machine> = {
  'instance-id': (machine) => machine.id,
  'instance-state-name': (machine) => machine.state,
  'instance-type': (machine) => machine.type,
  'instance-lifecycle': (machine) => (machine.spot ? 'spot' : undefined),
  'instance.group-id': (machine) => machine.securityGroupIds,
  'image-id': (machine) => machine.imageId,
  'availability-zone': (machine) => machine.zone,
  'private-dns-name': (machine) => machine.privateDnsName,
  'subnet-id': (machine) => machine.subnetId,
  'vpc-id': (machine) => machine.vpcId,
};

const ATTACHED_FIELDS: Fields<Attached> = {
  'attachment.instance-id': ({ machine }) => machine.id,
  'attachment.status': () => 'attached',
  'availability-zone': ({ machine }) => machine.zone,
  status: () => 'in-use',
};

const VOLUME_FIELDS: Fields<Volume> = {
  ...ATTACHED_FIELDS,
  'volume-id': (volume) => volume.id,
  'attachment.device': (volume) => volume.device,
  'attachment.delete-on-termination': (volume) => volume.ebs.DeleteOnTermination ?? true,
};

const INTERFACE_FIELDS: Fields<Attached> = {
  ...ATTACHED_FIELDS,
  'network-interface-id': ({ id }) => id,
  'attachment.device-index': (each) => each.machine.interfaces.indexOf(each),
  description: () => '',
  'interface-type': () => 'interface',
  'requester-id': () => undefined,
  'group-id': ({ machine }) => machine.securityGroupIds,
  'subnet-id': ({ machine }) => machine.subnetId,
  'vpc-id': ({ machine }) => machine.vpcId,
};

function stateOf({ state }: Machine): InstanceState {
  return { Name: state, Code: state === 'running' ? 16 : 48 };
}

function describeInterface(each: Attached): NetworkInterface {
  const { id, machine, tags } = each;
  const DeviceIndex = machine.interfaces.indexOf(each);
  return {
    NetworkInterfaceId: id,
    InterfaceType: 'interface',
    Status: 'in-use',
    Description: '',
    AvailabilityZone: machine.zone,
    SubnetId: machine.subnetId,
    VpcId: machine.vpcId,
    Groups: machine.securityGroupIds.map((GroupId) => ({ GroupId })),
    Attachment: { InstanceId: machine.id, DeviceIndex, Status: 'attached', DeleteOnTermination: true },
    TagSet: toTagList(tags),
  };
}

function describeVolume({ id, machine, device, ebs, tags }: Volume): VolumeReply {
  const { VolumeSize, DeleteOnTermination = true, Encrypted = false, ...settings } = ebs;
  return {
    ...settings,
    VolumeId: id,
    Size: VolumeSize,
    Encrypted,
    State: 'in-use',
    AvailabilityZone: machine.zone,
    CreateTime: machine.launchTime,
    Attachments: [{ VolumeId: id, InstanceId: machine.id, Device: device, State: 'attached', DeleteOnTermination }],
    Tags: toTagList(tags),
  };
}

function describeInstance(machine: Machine): Instance {
  const { instanceProfile: profile, data } = machine;
  const profiles = `arn:${partitionOf(machine.region)}:iam::${ACCOUNT}:instance-profile`;
  return {
    InstanceId: machine.id,
    InstanceType: machine.type as Instance['InstanceType'],
    InstanceLifecycle: machine.spot ? 'spot' : undefined,
    Architecture: architectureOf(machine.type),
    ImageId: machine.imageId,
    State: stateOf(machine),
    LaunchTime: machine.launchTime,
    Placement: { AvailabilityZone: machine.zone },
    RootDeviceName: machine.rootDevice,
    KeyName: data.KeyName,
    MetadataOptions: data.MetadataOptions,
    Monitoring: { State: data.Monitoring?.Enabled ? 'enabled' : 'disabled' },
    Tags: toTagList(machine.tags),
    BlockDeviceMappings: machine.volumes.map(({ id, device, ebs }) => ({
      DeviceName: device,
      Ebs: { VolumeId: id, Status: 'attached', DeleteOnTermination: ebs.DeleteOnTermination ?? true },
    })),
    NetworkInterfaces: machine.interfaces.map(describeInterface) as Instance['NetworkInterfaces'],
    PrivateDnsName: '',
    ...(machine.state === 'running' && {
      PrivateDnsName: machine.privateDnsName,
      PrivateIpAddress: machine.privateIp,
      SubnetId: machine.subnetId,
      VpcId: machine.vpcId,
      SecurityGroups: machine.securityGroupIds.map((GroupId) => ({ GroupId })),
      IamInstanceProfile: profile
        ? { Arn: profile.startsWith('arn:') ? profile : `${profiles}/${profile}` }
        : undefined,
    }),
  };
}

const NOT_FOUND: Record<string, string> = {
  i: 'InvalidInstanceID.NotFound',
  vol: 'InvalidVolume.NotFound',
  eni: 'InvalidNetworkInterfaceID.NotFound',
  lt: 'InvalidLaunchTemplateId.NotFound',
};

/** Undefined for a kind of resource that moto holds. */
export function notFoundCode(id: string): string | undefined {
  return NOT_FOUND[id.split('-')[0] ?? ''];
}

/** One unknown id fails the whole call. */
export function pick<Item extends { id: string }>(items: Item[], ids: string[]): Item[] {
  const byId = new Map(items.map((item) => [item.id, item]));
  return [...new Set(ids)].map((id) => {
    const item = byId.get(id);
    if (!item) throw new AwsError(notFoundCode(id) ?? 'InvalidID', `The ID '${id}' does not exist`);
    return item;
  });
}

export function checkFilterValues(filters: Filter[] = []): void {
  if (filters.flatMap((filter) => filter.Values ?? []).length > MAX_FILTER_VALUES) {
    const message = `The maximum number of filter values specified on a single call is ${MAX_FILTER_VALUES}`;
    throw new AwsError('FilterLimitExceeded', message);
  }
}

function select<Item extends { id: string; tags: Tags }>(
  items: Item[],
  ids: string[] | undefined,
  { Filters, NextToken, MaxResults }: { Filters?: Filter[]; NextToken?: string; MaxResults?: number },
  fields: Fields<Item>,
): { items: Item[]; NextToken?: string } {
  if (ids && MaxResults !== undefined) {
    throw new AwsError('InvalidParameterCombination', 'A list of IDs cannot be used with the parameter maxResults');
  }
  checkFilterValues(Filters);
  const found = listing.filter(ids ? pick(items, ids) : items, Filters, fields, (item) => item.tags);
  return listing.page(found, NextToken, MaxResults, PAGE);
}

export function instanceOperations(fleet: Fleet, afterTermination: () => Promise<void>): Operations<EC2> {
  const all = (): Machine[] => [...fleet.machines.values()];
  const refuseIfUsed = (id: string | undefined): typeof PASS => {
    const used = fleet.running().some((machine) => [machine.subnetId, ...machine.securityGroupIds].includes(id ?? ''));
    if (used) throw new AwsError('DependencyViolation', `resource ${id} has a dependent object`);
    return PASS;
  };

  return {
    DescribeInstances(input) {
      const { items, NextToken } = select(all(), input.InstanceIds, input, INSTANCE_FIELDS);
      const Reservations = items.map((machine) => ({
        ReservationId: machine.id.replace('i-', 'r-'),
        OwnerId: ACCOUNT,
        Instances: [describeInstance(machine)],
      }));
      return { Reservations, NextToken };
    },

    DescribeVolumes(input) {
      const volumes = all().flatMap((machine) => machine.volumes);
      const { items, NextToken } = select(volumes, input.VolumeIds, input, VOLUME_FIELDS);
      return { Volumes: items.map(describeVolume), NextToken };
    },

    DescribeNetworkInterfaces(input) {
      const interfaces = all().flatMap((machine) => machine.interfaces);
      // A NAT gateway's interface is moto's.
      if (input.NetworkInterfaceIds?.every((id) => !interfaces.some((each) => each.id === id))) return PASS;
      const { items, NextToken } = select(interfaces, input.NetworkInterfaceIds, input, INTERFACE_FIELDS);
      return { NetworkInterfaces: items.map(describeInterface), NextToken };
    },

    async TerminateInstances({ InstanceIds = [] }) {
      const TerminatingInstances = pick(all(), InstanceIds).map((machine) => {
        const PreviousState = stateOf(machine);
        fleet.terminate(machine);
        return { InstanceId: machine.id, PreviousState, CurrentState: stateOf(machine) };
      });
      await afterTermination();
      return { TerminatingInstances };
    },

    DeleteSecurityGroup: ({ GroupId }) => refuseIfUsed(GroupId),
    DeleteSubnet: ({ SubnetId }) => refuseIfUsed(SubnetId),
  };
}
