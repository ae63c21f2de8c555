import { groupAddresses } from '../../compile/addresses.ts';
import { autoscalerHints } from '../../compile/tags.ts';
import type { GroupInput } from '../../spec/group-schema.ts';
import { resolve } from '../../spec/resolve.ts';
import type { ClusterInput } from '../../spec/schema.ts';
import type { StateObject } from '../../terraform/state.ts';
import {
  type Context,
  compact,
  freeKey,
  type Note,
  ofType,
  omit,
  read,
  type Tags,
  tagsOf,
  unless,
  unlessEmpty,
} from './attributes.ts';
import { vpcOf } from './cluster.ts';
import { imageFamily, pinImage } from './image.ts';
import { managedKind, selfManagedKind } from './kinds.ts';
import { combine } from './kubelet-flags.ts';
import { asTemplate, disksOf, securityGroupsOf, type Template, templateOverrides } from './launch.ts';
import { decode, fromUserData } from './user-data.ts';

const MANAGED = 'aws_eks_node_group';
const SELF_MANAGED = 'aws_autoscaling_group';

/** Managed groups come first, as only they know the full name of a release. */
function groupsIn(objects: StateObject[]): StateObject[] {
  return [...ofType(objects, MANAGED), ...ofType(objects, SELF_MANAGED)];
}

export function translateGroups(context: Context, file: ClusterInput): Record<string, GroupInput> {
  const keys = new Set<string>();
  const entries = groupsIn(context.source.objects).map((object) => {
    const key = freeKey(nameOf(object, context.source.address, file.name), keys);
    return [key, translateGroup(context, file, key, object)];
  });
  return Object.fromEntries(entries);
}

/** The module's map key, or the name of an entry in one of version 17's lists. */
function nameOf({ module, index, attributes }: StateObject, source: string, cluster: string): string {
  const key = /\[(".*")\]$/.exec(module.slice(source.length))?.[1];
  if (key) return JSON.parse(key);
  if (typeof index === 'string') return index;
  const prefix = String(attributes.name_prefix || attributes.name);
  const name = prefix.startsWith(`${cluster}-`) ? prefix.slice(cluster.length + 1) : prefix;
  return /^\d+-?$/.test(name) ? `worker-${name}` : name;
}

interface Launcher {
  /** Undefined if the group has none, or the state doesn't hold it. */
  object?: StateObject;
  id?: string;
  version?: string;
}

function launcherOf({ source }: Context, group: StateObject): Launcher {
  const attributes = read(SELF_MANAGED, group.attributes);
  const mixed = attributes.mixed_instances_policy?.launch_template?.launch_template_specification;
  const id = attributes.launch_configuration ?? attributes.launch_template?.id ?? mixed?.launch_template_id;
  const type = attributes.launch_configuration ? 'aws_launch_configuration' : 'aws_launch_template';
  const object = ofType(source.state.objects, type).find((candidate) => id && candidate.attributes.id === id);
  return { object, id, version: attributes.launch_template?.version ?? mixed?.version };
}

/** Whether eksmith can add versions to the template without any node launching from them. */
function isAdoptable(context: Context, { object, id, version = '' }: Launcher): boolean {
  const users = groupsIn(context.source.state.objects).filter((group) => launcherOf(context, group).id === id);
  return !!object && context.source.objects.includes(object) && users.length === 1 && /^\d+$/.test(version);
}

/** What EKS launches a managed group from when it has no template. */
function templateOfEks({ attributes }: StateObject, amiType: string): Template {
  const device_name = /^WINDOWS/.test(amiType) ? '/dev/sda1' : /^BOTTLE/.test(amiType) ? '/dev/xvdb' : '/dev/xvda';
  return {
    key_name: read(MANAGED, attributes).remote_access?.ec2_ssh_key,
    metadata_options: { http_put_response_hop_limit: 2, http_tokens: /^AL2_/.test(amiType) ? 'optional' : 'required' },
    block_device_mappings: [{ device_name, ebs: { volume_size: Number(attributes.disk_size ?? 0) } }],
  };
}

function translateGroup(context: Context, file: ClusterInput, key: string, object: StateObject): GroupInput {
  const { facts, names, modelled } = context;
  const note: Note = (text) => context.notes.push(`${key}: ${text}`);
  const managed = object.type === MANAGED;
  const own = read(MANAGED, object.attributes);
  const launcher = launcherOf(context, object);
  if (launcher.id && !launcher.object)
    note(`the state doesn't hold ${launcher.id}. Put its settings in the file before you lift the hold.`);
  const latest = String(launcher.object?.attributes.latest_version ?? launcher.version);
  if (/^\d+$/.test(launcher.version ?? '') && launcher.version !== latest)
    note(`it runs version ${launcher.version} of its template, and the file describes version ${latest}.`);
  const template = launcher.object ? asTemplate(launcher.object) : templateOfEks(object, own.ami_type ?? '');
  const { fields, subnetIds, tags } = (managed ? managedKind : selfManagedKind)(context, object, template, note);
  const { instanceTypes = [] } = fields;
  const imageId = template.image_id ?? (own.release_version?.startsWith('ami-') ? own.release_version : undefined);
  const userData = decode(template.user_data);
  const family = imageFamily(own.ami_type ?? '', facts.imageNames.get(imageId ?? '') ?? '', userData, note);

  const adoptable = family !== 'al2' && (!managed || !!own.instance_types) && isAdoptable(context, launcher);
  const addresses = groupAddresses({ key, type: managed ? 'managed' : 'self-managed' });
  modelled.set(object.address, addresses.group);
  if (adoptable && launcher.object) modelled.set(launcher.object.address, addresses.template);

  const everywhere = !unless(subnetIds.toSorted(), vpcOf(context).subnet_ids?.toSorted());
  const launchTemplate = templateOverrides(context, template, instanceTypes, note);
  const namePrefix = String(object.attributes[managed ? 'node_group_name_prefix' : 'name_prefix'] ?? '') || undefined;
  const group: GroupInput = {
    ...combine(fromUserData(userData, family, note), compact(fields) ?? {}),
    ...pinImage(context, file, { object, family, imageId, instanceTypes }, note),
    ...disksOf(context, template, family, note),
    ...securityGroupsOf(context, template),
    subnetIds: everywhere ? undefined : subnetIds.map((id) => names.refer(id)),
    overrides: compact({ launchTemplate, ...fields.overrides }) as GroupInput['overrides'],
    hold: true,
    adopted: { namePrefix, template: adoptable ? undefined : false },
  };
  const specified = (template.tag_specifications ?? []).map((specification) => specification.tags);
  return { ...group, tags: ownTags(context, file, key, group, Object.assign({}, template.tags, ...specified, tags)) };
}

/** Without those that the group gets anyway: the provider's, the cluster's and eksmith's. */
function ownTags({ source }: Context, file: ClusterInput, key: string, group: GroupInput, all: Tags): Tags | undefined {
  const cluster = resolve({ ...file, nodeGroups: { [key]: group } });
  const hints = cluster.groups.map((resolved) => autoscalerHints(cluster, resolved));
  const given: Tags = Object.assign(
    { Name: `${file.name}-${key}` },
    tagsOf(source.cluster, 'tags_all'),
    file.tags,
    ...hints,
  );
  const own = Object.entries(omit(all, [`kubernetes.io/cluster/${file.name}`]) as Tags);
  return unlessEmpty(Object.fromEntries(own.filter(([name, value]) => given[name] !== value)));
}
