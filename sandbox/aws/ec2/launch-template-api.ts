import type { EC2, LaunchTemplateVersion } from '@aws-sdk/client-ec2';
import type { TemplateReference } from '../context.ts';
import { AwsError } from '../protocol.ts';
import type { Operations } from '../query.ts';
import type { StoredVersion, TemplateStore } from './launch-templates.ts';
import { listing, specifiedTags, withTags } from './rules.ts';

const PAGE = { min: 1, max: 200, default: 200 };

function referenceOf(input: { LaunchTemplateId?: string; LaunchTemplateName?: string }): TemplateReference {
  if (input.LaunchTemplateId && input.LaunchTemplateName) {
    throw new AwsError('InvalidParameterCombination', 'Specify either the launch template ID or its name, not both');
  }
  return { id: input.LaunchTemplateId, name: input.LaunchTemplateName };
}

export function templateOperations(store: TemplateStore): Operations<EC2> {
  return {
    CreateLaunchTemplate({ LaunchTemplateName = '', LaunchTemplateData = {}, TagSpecifications, VersionDescription }) {
      const tags = withTags({}, specifiedTags(TagSpecifications, 'launch-template'));
      const { id } = store.create(LaunchTemplateName, LaunchTemplateData, tags, VersionDescription);
      return { LaunchTemplate: store.describe({ id }) };
    },

    ModifyLaunchTemplate(input) {
      const template = store.find(referenceOf(input));
      template.defaultVersion = store.resolve({ id: template.id, version: input.DefaultVersion }).version;
      return { LaunchTemplate: store.describe(template) };
    },

    DeleteLaunchTemplate(input) {
      const template = store.find(referenceOf(input));
      const LaunchTemplate = store.describe(template);
      store.delete(template.id);
      return { LaunchTemplate };
    },

    DescribeLaunchTemplates({ LaunchTemplateIds = [], LaunchTemplateNames = [], Filters, NextToken, MaxResults }) {
      const named = [
        ...LaunchTemplateIds.map((id) => store.find({ id })),
        ...LaunchTemplateNames.map((name) => store.find({ name })),
      ];
      const found = listing.filter(
        named.length > 0 ? [...new Set(named)] : [...store.templates.values()],
        Filters,
        { 'launch-template-name': (template) => template.name },
        (template) => template.tags,
      );
      const page = listing.page(found, NextToken, MaxResults, PAGE);
      return { LaunchTemplates: page.items.map((template) => store.describe(template)), NextToken: page.NextToken };
    },
  };
}

export function templateVersionOperations(store: TemplateStore): Operations<EC2> {
  const describe = ({ id, name, version, data, description, created }: StoredVersion): LaunchTemplateVersion => ({
    LaunchTemplateId: id,
    LaunchTemplateName: name,
    VersionNumber: version,
    VersionDescription: description,
    CreateTime: created,
    DefaultVersion: store.find({ id }).defaultVersion === version,
    LaunchTemplateData: data as LaunchTemplateVersion['LaunchTemplateData'],
  });

  return {
    CreateLaunchTemplateVersion(input) {
      const { id } = store.find(referenceOf(input));
      const source = input.SourceVersion ? store.resolve({ id, version: input.SourceVersion }).data : {};
      const version = store.addVersion(id, { ...source, ...input.LaunchTemplateData }, input.VersionDescription);
      return { LaunchTemplateVersion: describe(version) };
    },

    DescribeLaunchTemplateVersions(input) {
      const everyTemplate = !input.LaunchTemplateId && !input.LaunchTemplateName;
      if (everyTemplate && !input.Versions?.every((version) => ['$Latest', '$Default'].includes(version))) {
        throw new AwsError('MissingParameter', 'Without a launch template, only $Latest and $Default can be described');
      }
      const found = (everyTemplate ? [...store.templates.values()] : [store.find(referenceOf(input))])
        .flatMap(({ id, versions }) => {
          const asked = input.Versions?.map((version) => store.resolve({ id, version }).version);
          return [...versions.values()].filter(({ version }) => !asked || asked.includes(version));
        })
        .filter(
          ({ version }) => version >= Number(input.MinVersion ?? 1) && version <= Number(input.MaxVersion ?? version),
        )
        .reverse()
        .map(describe);
      const matching = listing.filter(found, input.Filters, {
        'is-default-version': (version) => version.DefaultVersion,
        'image-id': (version) => version.LaunchTemplateData?.ImageId,
        'instance-type': (version) => version.LaunchTemplateData?.InstanceType,
      });
      const { items, NextToken } = listing.page(matching, input.NextToken, input.MaxResults, PAGE);
      return { LaunchTemplateVersions: items, NextToken };
    },

    DeleteLaunchTemplateVersions(input) {
      const { id, name, versions, defaultVersion } = store.find(referenceOf(input));
      const asked = (input.Versions ?? []).map(Number);
      const deleted = asked.filter((version) => version !== defaultVersion && versions.delete(version));
      const item = { LaunchTemplateId: id, LaunchTemplateName: name };
      return {
        SuccessfullyDeletedLaunchTemplateVersions: deleted.map((VersionNumber) => ({ ...item, VersionNumber })),
        UnsuccessfullyDeletedLaunchTemplateVersions: asked
          .filter((version) => !deleted.includes(version))
          .map((VersionNumber) => ({
            ...item,
            VersionNumber,
            ResponseError:
              VersionNumber === defaultVersion
                ? { Code: 'unexpectedError', Message: 'The default version cannot be deleted.' }
                : { Code: 'launchTemplateVersionDoesNotExist', Message: 'The version does not exist.' },
          })),
      };
    },
  };
}
