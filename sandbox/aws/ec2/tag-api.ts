// Tags on the front's resources. Those on VPCs, subnets and security groups are moto's.
import type { EC2, ResourceType, TagDescription } from '@aws-sdk/client-ec2';
import type { Tags } from '../context.ts';
import { AwsError } from '../protocol.ts';
import { type Operations, PASS } from '../query.ts';
import { isReserved, type TagEntry, toTagList, toTags } from '../tags.ts';
import type { Fleet } from './fleet.ts';
import { checkFilterValues, notFoundCode, pick } from './instance-api.ts';
import type { TemplateStore } from './launch-templates.ts';
import { listing, withTags } from './rules.ts';

interface Tagged {
  id: string;
  tags: Tags;
}

const MAX_RESOURCES = 1000;

function withoutTags(tags: Tags, removed: TagEntry[] | undefined): Tags {
  const goes = ({ Key = '', Value }: TagEntry): boolean =>
    removed ? removed.some((tag) => tag.Key === Key && (tag.Value ?? Value) === Value) : !isReserved(Key);
  return toTags(toTagList(tags).filter((tag) => !goes(tag)));
}

export function tagOperations(fleet: Fleet, templates: TemplateStore, moto: EC2): Operations<EC2> {
  const byType = (): [ResourceType, Tagged[]][] => [
    ['instance', [...fleet.machines.values()]],
    ['volume', fleet.running().flatMap((machine) => machine.volumes)],
    ['network-interface', fleet.running().flatMap((machine) => machine.interfaces)],
    ['launch-template', [...templates.templates.values()]],
  ];

  /** Changes all of the resources or none. */
  const retag = (ids: string[], change: (tags: Tags) => Tags): typeof PASS | undefined => {
    if (ids.length === 0)
      throw new AwsError('MissingParameter', 'The request must contain the parameter resourceIdSet');
    if (ids.length > MAX_RESOURCES) throw new AwsError('InvalidParameterValue', `At most ${MAX_RESOURCES} resources`);
    if (!ids.some(notFoundCode)) return PASS;
    const resources = byType().flatMap(([, each]) => each);
    const changes = pick(resources, ids).map((resource) => ({ resource, tags: change(resource.tags) }));
    for (const { resource, tags } of changes) resource.tags = tags;
    return undefined;
  };

  return {
    CreateTags({ Resources = [], Tags = [] }) {
      if (Tags.length === 0) throw new AwsError('MissingParameter', 'The request must contain the parameter tagSet');
      withTags({}, Tags);
      return retag(Resources, (tags) => withTags(tags, Tags));
    },

    DeleteTags({ Resources = [], Tags }) {
      if (Tags?.some(({ Key = '' }) => isReserved(Key))) {
        throw new AwsError('InvalidParameterValue', "Tag keys starting with 'aws:' are reserved for internal use");
      }
      return retag(Resources, (tags) => withoutTags(tags, Tags));
    },

    async DescribeTags({ Filters = [], NextToken, MaxResults }) {
      checkFilterValues(Filters);
      const { Tags: others = [] } = await moto.describeTags({
        Filters: Filters.filter((filter) => filter.Name === 'resource-id'),
      });
      const own = byType().flatMap(([ResourceType, resources]) =>
        resources.flatMap(({ id, tags }) => toTagList(tags).map((tag) => ({ ...tag, ResourceType, ResourceId: id }))),
      );
      const found = listing.filter<TagDescription>(
        [...own, ...others],
        Filters,
        {
          key: (tag) => tag.Key,
          value: (tag) => tag.Value,
          'resource-id': (tag) => tag.ResourceId,
          'resource-type': (tag) => tag.ResourceType,
        },
        (tag) => toTags([tag]),
      );
      const page = listing.page(found, NextToken, MaxResults, { min: 5, max: 1000, default: 1000 });
      return { Tags: page.items, NextToken: page.NextToken };
    },
  };
}
