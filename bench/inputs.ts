// Plans and states of any size, shaped as a module with many managed groups would leave them.
interface Resource {
  type: string;
  before: object;
  after: object;
  unknown: object;
}

/** Real resources have scores of attributes that eksmith never reads. */
function ballast(index: number): object {
  return Object.fromEntries(Array.from({ length: 40 }, (_, at) => [`attribute_${at}`, at % 2 ? `${index}-${at}` : []]));
}

/** A template whose disk grows, and the group that follows it. */
function groupResources(index: number): Resource[] {
  const id = `lt-${index}`;
  const template = (volume_size: number, latest_version?: number): object => ({
    ...ballast(index),
    id,
    latest_version,
    block_device_mappings: [{ device_name: '/dev/xvda', ebs: [{ volume_size }] }],
  });
  const group = (version?: string): object => ({
    ...ballast(index),
    cluster_name: 'large',
    node_group_name: `g${index}`,
    launch_template: [{ id, version }],
    scaling_config: [{ min_size: 1, max_size: 3, desired_size: 2 }],
  });
  return [
    { type: 'aws_launch_template', before: template(50, 1), after: template(80), unknown: { latest_version: true } },
    {
      type: 'aws_eks_node_group',
      before: group('1'),
      after: group(),
      unknown: { launch_template: [{ version: true }] },
    },
  ];
}

function fill(megabytes: number, describe: (module: string, resource: Resource) => object): string {
  const entries: string[] = [];
  for (let index = 0, size = 0; size < megabytes * 1e6; index++) {
    for (const resource of groupResources(index)) {
      const entry = JSON.stringify(describe(`module.eks.module.eks_managed_node_group["g${index}"]`, resource));
      entries.push(entry);
      size += entry.length;
    }
  }
  return `[${entries}]`;
}

/** Every byte is in `resource_changes`, and every group rolls, which is the most work for its size. */
export function planJson(megabytes: number): string {
  const changes = fill(megabytes, (module_address, { type, before, after, unknown }) => ({
    ...{ address: `${module_address}.${type}.this[0]`, module_address, mode: 'managed', type, name: 'this', index: 0 },
    change: { actions: ['update'], before, after, after_unknown: unknown },
  }));
  return `{"format_version":"1.2","resource_changes":${changes}}`;
}

export function stateJson(megabytes: number): string {
  const resources = fill(megabytes, (module, { type, before }) => ({
    ...{ module, mode: 'managed', type, name: 'this' },
    instances: [{ index_key: 0, attributes: before }],
  }));
  return `{"version":4,"resources":${resources}}`;
}
