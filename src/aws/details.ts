// Reads what EC2 knows of some groups: their instances, template versions and images.
import {
  type Instance,
  type LaunchTemplateVersion,
  paginateDescribeImages,
  paginateDescribeInstances,
  paginateDescribeLaunchTemplateVersions,
  paginateDescribeTags,
} from '@aws-sdk/client-ec2';
import type { Tags } from '../settle/input.ts';
import type { Details, LiveGroup, Machine, TemplateVersion } from '../settle/live.ts';
import { imagesOf } from '../settle/versions.ts';
import { stableJson } from '../terraform/expression.ts';
import { chunks, collect, each } from './batches.ts';
import { ignore, type Session } from './session.ts';
import { toTags } from './tags.ts';

const MAX_FILTER_VALUES = 200;

export async function readDetails(session: Session, groups: LiveGroup[], moreTemplateIds: string[]): Promise<Details> {
  const instanceIds = groups.flatMap(({ instances }) => instances.map(({ id }) => id));
  const templateIds = new Set([...groups.flatMap(({ template }) => template?.id ?? []), ...moreTemplateIds]);
  const [machines, templates] = await Promise.all([
    readMachines(session, instanceIds),
    readTemplates(session, templateIds),
  ]);
  const imageIds = new Set(groups.flatMap((group) => imagesOf(group, { machines, templates })));
  const images = await filtered('image-id', [...imageIds], (Filters) =>
    collect(
      paginateDescribeImages({ client: session.ec2 }, { Filters, IncludeDeprecated: true }),
      (page) => page.Images,
    ),
  );
  return { machines, templates, images: new Map(images.map(({ ImageId = '', Name = '' }) => [ImageId, Name])) };
}

/** Asks by filter, because one id that EC2 doesn't know yet would fail a call that names ids. */
async function filtered<Item>(
  Name: string,
  values: string[],
  describe: (filters: { Name: string; Values: string[] }[]) => Promise<Item[]>,
): Promise<Item[]> {
  return (await each(chunks(values, MAX_FILTER_VALUES), (Values) => describe([{ Name, Values }]))).flat();
}

/** Volumes that Kubernetes attaches, and interfaces that the CNI adds, aren't the node's own. */
function partsOf({ BlockDeviceMappings = [], NetworkInterfaces = [] }: Instance): string[] {
  return [
    ...BlockDeviceMappings.flatMap(({ Ebs }) => (Ebs?.DeleteOnTermination && Ebs.VolumeId) || []),
    ...NetworkInterfaces.flatMap((card) => (card.Attachment?.DeviceIndex === 0 && card.NetworkInterfaceId) || []),
  ];
}

async function readMachines({ ec2: client }: Session, ids: string[]): Promise<Map<string, Machine>> {
  const instances = await filtered('instance-id', ids, (Filters) =>
    collect(paginateDescribeInstances({ client }, { Filters }), ({ Reservations }) =>
      Reservations?.flatMap(({ Instances = [] }) => Instances),
    ),
  );
  const parts = new Map<string, Tags>(instances.flatMap(partsOf).map((id) => [id, {}]));
  const tags = await filtered('resource-id', [...parts.keys()], (Filters) =>
    collect(paginateDescribeTags({ client }, { Filters }), (page) => page.Tags),
  );
  for (const tag of tags) Object.assign(parts.get(tag.ResourceId ?? '') ?? {}, toTags([tag]));
  return new Map(
    instances.map((instance) => {
      const { InstanceId: id = '', ImageId: imageId = '' } = instance;
      const ofParts = partsOf(instance).map((part): [string, Tags] => [part, parts.get(part) ?? {}]);
      return [
        id,
        {
          imageId,
          profileArn: instance.IamInstanceProfile?.Arn,
          tags: new Map([[id, toTags(instance.Tags)], ...ofParts]),
        },
      ];
    }),
  );
}

/** One listing gives every template's newest version. Only a template with a history takes a call of its own. */
async function readTemplates({ ec2: client }: Session, ids: Set<string>): Promise<Details['templates']> {
  const describe = (query: object): Promise<LaunchTemplateVersion[]> =>
    collect(paginateDescribeLaunchTemplateVersions({ client }, query), ({ LaunchTemplateVersions }) =>
      LaunchTemplateVersions?.filter(({ LaunchTemplateId = '' }) => ids.has(LaunchTemplateId)),
    );
  const newest = ids.size > 10 ? await describe({ Versions: ['$Latest'] }) : [];
  const entries = await each(ids, async (id): Promise<[string, Map<number, TemplateVersion>]> => {
    const only = newest.filter((version) => version.LaunchTemplateId === id && version.VersionNumber === 1);
    const versions =
      only.length > 0
        ? only
        : await describe({ LaunchTemplateId: id }).catch(ignore('InvalidLaunchTemplateId.NotFound'));
    return [id, new Map(versions?.map((version) => [version.VersionNumber ?? 0, templateVersion(version)]))];
  });
  return new Map(entries);
}

function templateVersion({ LaunchTemplateData = {} }: LaunchTemplateVersion): TemplateVersion {
  const { TagSpecifications, UserData = '', SecurityGroupIds = [], ...data } = LaunchTemplateData;
  const profile = data.IamInstanceProfile?.Arn?.split('/').at(-1) ?? data.IamInstanceProfile?.Name ?? [];
  return {
    data: stableJson({ ...data, SecurityGroupIds: SecurityGroupIds.toSorted() }),
    userData: Buffer.from(UserData, 'base64').toString('latin1'),
    imageId: data.ImageId,
    tags: toTags(TagSpecifications?.find(({ ResourceType }) => ResourceType === 'instance')?.Tags),
    uses: [profile, SecurityGroupIds, data.NetworkInterfaces?.flatMap(({ Groups = [] }) => Groups) ?? []].flat(),
  };
}
