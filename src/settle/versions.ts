// Whether a group's nodes run what they should.
import { GROUP_LABEL } from '../spec/label-rules.ts';
import type { ManagedTarget } from './cloud.ts';
import type { WantedGroup } from './input.ts';
import type { Details, Instance, LiveGroup, TemplateChoice, TemplateVersion } from './live.ts';
import { MARKS } from './marks.ts';

export interface VersionWork {
  /** How the nodes differ from the file. With a hold, what it postpones. */
  differences: string[];
  /** For EKS to roll a managed group to. */
  update?: ManagedTarget;
  /** For a self-managed group to launch from. */
  launchFrom?: TemplateChoice;
  /** Instances that eksmith replaces itself. */
  stale: Instance[];
}

const LABEL_VALUE = new RegExp(`(${GROUP_LABEL}[\\\\"]*\\s*=\\s*[\\\\"]*)[\\w-]+`, 'g');

/** User data, or an expression that makes it, without the one part that a rename changes. */
export function withoutGroupLabel(text: string): string {
  return text.replace(LABEL_VALUE, '$1');
}

export function versionAt(
  details: Pick<Details, 'templates'>,
  choice: TemplateChoice | undefined,
): TemplateVersion | undefined {
  return choice && details.templates.get(choice.id)?.get(choice.version);
}

/** 0 for a template that AWS doesn't show. */
export function newestVersion(details: Details, templateId: string): number {
  return Math.max(0, ...(details.templates.get(templateId)?.keys() ?? []));
}

/** Whether two template versions boot the same node. Tags, and the label that a rename changes, don't count. */
function sameNodes(details: Details, a: TemplateChoice | undefined, b: TemplateChoice): boolean {
  if (a?.id === b.id && a.version === b.version) return true;
  const [one, other] = [versionAt(details, a), versionAt(details, b)];
  if (!one || !other || one.data !== other.data) return false;
  return withoutGroupLabel(one.userData) === withoutGroupLabel(other.userData);
}

export function wantedTemplate({ template, pinnedVersion }: WantedGroup): TemplateChoice {
  return { id: template.id, version: pinnedVersion ?? template.latest };
}

function templateDifference(running: (TemplateChoice | undefined)[], wanted: TemplateChoice): string[] {
  const versions = new Set(running.map((choice) => (choice?.id === wanted.id ? choice.version : 'none')));
  return running.length > 0 ? [`launch template: ${[...versions].sort().join(', ')} → ${wanted.version}`] : [];
}

export function versionWork(wanted: WantedGroup, group: LiveGroup, details: Details): VersionWork {
  const work = group.managed ? managedWork(wanted, group, details) : selfManagedWork(wanted, group, details);
  if (wanted.hold) return { differences: work.differences, stale: [] };
  if (work.update) return work;
  const asked = (instance: Instance): boolean =>
    !!details.machines.get(instance.id)?.tags.get(instance.id)?.[MARKS.recycle];
  return { ...work, stale: [...new Set([...work.stale, ...group.instances.filter(asked)])] };
}

function managedWork(wanted: WantedGroup, group: LiveGroup, details: Details): VersionWork {
  const template = wantedTemplate(wanted);
  const { version, release } = wanted;
  const differences = [
    ...(version && version !== group.managed?.version ? [`version: ${group.managed?.version} → ${version}`] : []),
    ...(release && release !== group.managed?.release ? [`image release: ${group.managed?.release} → ${release}`] : []),
    ...templateDifference(sameNodes(details, group.template, template) ? [] : [group.template], template),
  ];
  if (differences.length > 0) return { differences, update: { template, version, release }, stale: [] };
  return { differences, stale: leftByFailedUpdate(group) };
}

/** When an update fails and its edit is reverted, EKS reports the old version but keeps the nodes that it launched. */
function leftByFailedUpdate(group: LiveGroup): Instance[] {
  const [before, target] = group.tags[MARKS.updating]?.split(' ') ?? [];
  if (!before || target === targetMark({ template: group.template, ...group.managed })) return [];
  const current = group.managed?.ownTemplateVersion;
  return group.instances.filter(
    ({ template }) => template && template.version > Number(before) && template.version !== current,
  );
}

export function targetMark({ template, release }: ManagedTarget): string {
  return `${template?.version}/${release?.startsWith('ami-') ? undefined : release}`;
}

function selfManagedWork(wanted: WantedGroup, group: LiveGroup, details: Details): VersionWork {
  const template = wantedTemplate(wanted);
  const outdated = (choice: TemplateChoice | undefined): boolean => !sameNodes(details, choice, template);
  const stale = group.instances.filter(
    (instance) => outdated(instance.template) || !wanted.instanceTypes.includes(instance.type),
  );
  const wantedTypes = wanted.instanceTypes.join(', ');
  // A group without a mixed instances policy lists no types: its template names the one.
  const types = group.instanceTypes.join(', ') || wantedTypes;
  const differences = [
    ...templateDifference([group, ...group.instances].map((each) => each.template).filter(outdated), template),
    ...(types === wantedTypes ? [] : [`instanceTypes: ${types} → ${wantedTypes}`]),
  ];
  const current =
    group.template?.id === template.id && group.template.version === template.version && types === wantedTypes;
  return { differences, launchFrom: current ? undefined : template, stale };
}

/** The Kubernetes version and release in the name of one of AWS's images. */
export function readImageName(name = ''): { version?: string; release?: string } {
  const match =
    /^(?:amazon-eks-.*?|bottlerocket-aws-k8s-|Windows_Server-.*EKS_Optimized-)(1\.\d\d)-(?:.*-v|v)?(\d.*)$/.exec(name);
  return { version: match?.[1], release: match?.[2] };
}

/** The images that a self-managed group runs or would launch. */
export function imagesOf(group: LiveGroup, details: Omit<Details, 'images'>): string[] {
  const ids = [
    versionAt(details, group.template)?.imageId,
    ...group.instances.map(({ id }) => details.machines.get(id)?.imageId),
  ];
  return [...new Set(ids.filter((id) => id !== undefined))];
}

/** The oldest Kubernetes version among a group's nodes, if its image tells. */
export function runningVersion(group: LiveGroup, details: Details): string | undefined {
  if (group.managed && !group.managed.release.startsWith('ami-')) return group.managed.version;
  return imagesOf(group, details)
    .flatMap((id) => readImageName(details.images.get(id)).version ?? [])
    .sort()[0];
}
