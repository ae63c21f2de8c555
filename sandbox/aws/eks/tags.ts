import type { TagResourceRequest, UntagResourceRequest } from '@aws-sdk/client-eks';
import type { Tags } from '../context.ts';
import { AwsError } from '../protocol.ts';
import { invalidParameter } from './errors.ts';
import type { Call, Operations } from './operations.ts';
import type { Cluster } from './state.ts';

type Tagged = { tags?: Tags };

function badRequest(message: string): AwsError {
  return new AwsError('BadRequestException', message);
}

export function checkedTags(tags: Tags = {}, refusal = invalidParameter): Tags {
  if (Object.keys(tags).length > 50) throw refusal('A resource can have at most 50 tags.');
  for (const [key, value] of Object.entries(tags)) {
    if (key === '' || [...key].length > 128) throw refusal(`Tag keys must be 1 to 128 characters: ${key}`);
    if ([...value].length > 256) throw refusal(`Tag values must be at most 256 characters: ${key}`);
    if (/^aws:/i.test(key) || /^aws:/i.test(value)) throw refusal(`The prefix aws: is reserved: ${key}`);
  }
  return { ...tags };
}

function* resourcesOf(cluster: Cluster): Generator<[arn: string | undefined, Tagged]> {
  yield [cluster.description.arn, cluster.description];
  for (const { description } of cluster.groups.values()) yield [description.nodegroupArn, description];
  for (const { description } of cluster.entries.values()) yield [description.accessEntryArn, description];
  for (const { description } of cluster.addons.values()) yield [description.addonArn, description];
  for (const association of cluster.podIdentities.values()) yield [association.associationArn, association];
  for (const profile of cluster.fargateProfiles.values()) yield [profile.fargateProfileArn, profile];
  for (const provider of cluster.identityProviders.values()) yield [provider.identityProviderConfigArn, provider];
}

function findResource({ clusters, region }: Call, wanted: string | undefined): Tagged {
  for (const cluster of clusters.values()) {
    if (cluster.region.name !== region.name) continue;
    for (const [arn, resource] of resourcesOf(cluster)) if (arn === wanted) return resource;
  }
  throw new AwsError('NotFoundException', `No resource found for ARN: ${wanted}`, 404);
}

export const tagOperations: Operations = {
  TagResource: {
    route: 'POST /tags/{resourceArn}',
    run({ resourceArn, tags = {} }: TagResourceRequest, call: Call): void {
      const resource = findResource(call, resourceArn);
      if (Object.keys(tags).length === 0) throw badRequest('At least one tag is required.');
      resource.tags = checkedTags({ ...resource.tags, ...tags }, badRequest);
    },
  },
  UntagResource: {
    route: 'DELETE /tags/{resourceArn}',
    run({ resourceArn, tagKeys = [] }: UntagResourceRequest, call: Call): void {
      const resource = findResource(call, resourceArn);
      if (tagKeys.length < 1 || tagKeys.length > 50) throw badRequest('Between 1 and 50 tag keys are required.');
      for (const key of tagKeys) delete resource.tags?.[key];
    },
  },
  ListTagsForResource: {
    route: 'GET /tags/{resourceArn}',
    run: ({ resourceArn }: UntagResourceRequest, call: Call) => ({ tags: findResource(call, resourceArn).tags }),
  },
};
