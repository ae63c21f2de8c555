import type { LaunchTemplate, RequestLaunchTemplateData } from '@aws-sdk/client-ec2';
import type { LaunchTemplates, Tags, TemplateReference, TemplateVersion } from '../context.ts';
import { AwsError } from '../protocol.ts';
import { toTagList } from '../tags.ts';
import { checkUserData, newId, withTags } from './rules.ts';

export interface StoredVersion extends TemplateVersion {
  description?: string;
  created: Date;
}

export interface Template {
  id: string;
  name: string;
  tags: Tags;
  created: Date;
  versions: Map<number, StoredVersion>;
  defaultVersion: number;
  /** A deleted version's number is not given out again. */
  versionsMade: number;
}

function checkData(data: RequestLaunchTemplateData): void {
  checkUserData(data.UserData);
  for (const { ResourceType, Tags = [] } of data.TagSpecifications ?? []) {
    if (Tags.length === 0) {
      throw new AwsError(
        'InvalidParameterValue',
        `The tag specification for ${ResourceType} must have at least one tag`,
      );
    }
    withTags({}, Tags);
  }
}

function latestVersion(template: Template): number {
  return Math.max(...template.versions.keys());
}

export class TemplateStore implements LaunchTemplates {
  readonly templates = new Map<string, Template>();

  find({ id, name }: TemplateReference): Template {
    if (!id && !name) throw new AwsError('MissingParameter', 'The request must contain a launch template ID or name');
    const template = id ? this.templates.get(id) : this.#named(name);
    if (template) return template;
    const [code, which] = id ? ['Id.NotFound', `ID ${id}`] : ['Name.NotFoundException', `name ${name}`];
    throw new AwsError(
      `InvalidLaunchTemplate${code}`,
      `The specified launch template, with template ${which}, does not exist.`,
    );
  }

  resolve(reference: TemplateReference): StoredVersion {
    const template = this.find(reference);
    const wanted = reference.version || '$Default';
    const aliases: Record<string, number> = { $Default: template.defaultVersion, $Latest: latestVersion(template) };
    const version = template.versions.get(aliases[wanted] ?? Number(wanted));
    if (version) return structuredClone(version);
    throw new AwsError(
      'InvalidLaunchTemplateId.VersionNotFound',
      `Could not find launch template version ${wanted} for template ${template.id}`,
    );
  }

  describe(reference: TemplateReference): LaunchTemplate {
    const template = this.find(reference);
    return {
      LaunchTemplateId: template.id,
      LaunchTemplateName: template.name,
      CreateTime: template.created,
      DefaultVersionNumber: template.defaultVersion,
      LatestVersionNumber: latestVersion(template),
      Tags: toTagList(template.tags),
    };
  }

  create(name: string, data: RequestLaunchTemplateData, tags: Tags = {}, description?: string): StoredVersion {
    if (!/^[\w().\-/]{3,128}$/.test(name)) {
      throw new AwsError(
        'InvalidLaunchTemplateName.MalformedException',
        'A launch template name must be between 3 and 128 characters, and may contain letters, numbers and - ( ) . / _',
      );
    }
    if (this.#named(name)) {
      throw new AwsError('InvalidLaunchTemplateName.AlreadyExistsException', 'Launch template name already in use.');
    }
    checkData(data);
    const id = newId('lt');
    const versions = new Map<number, StoredVersion>();
    this.templates.set(id, { id, name, tags, created: new Date(), versions, defaultVersion: 1, versionsMade: 0 });
    return this.addVersion(id, data, description);
  }

  addVersion(id: string, data: RequestLaunchTemplateData, description?: string): StoredVersion {
    const template = this.find({ id });
    checkData(data);
    const version = ++template.versionsMade;
    const stored = { id, name: template.name, version, data, description, created: new Date() };
    template.versions.set(version, structuredClone(stored));
    return stored;
  }

  delete(id: string): void {
    this.templates.delete(this.find({ id }).id);
  }

  #named(name: string | undefined): Template | undefined {
    return [...this.templates.values()].find((template) => template.name === name);
  }
}
