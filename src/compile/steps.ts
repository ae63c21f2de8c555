// The steps that put eksmith inside Terraform's graph. docs/architecture.md has the reasons for their shape.
import { ENVIRONMENT, PROTOCOL } from '../settle/input.ts';
import { attribute } from '../terraform/document.ts';
import { type Body, call, expr, ref, stableJson, type Value } from '../terraform/expression.ts';
import { addHandover } from './access.ts';
import { address, GATE, GUARD, groupAddresses, OWNER, SETTLE } from './addresses.ts';
import { clusterAttribute } from './cluster.ts';
import type { Context } from './context.ts';
import type { BuiltGroup } from './group.ts';
import { identityOf } from './settings.ts';
import { snapshotOf } from './snapshot.ts';
import { wantedSettings } from './wanted.ts';

/** Runs the eksmith that started the engine, else the nearest one in node_modules, else the one on PATH. */
const COMMAND = [
  '[ -n "$EKSMITH_CLI" ] && exec "$EKSMITH_NODE" "$EKSMITH_CLI" settle',
  'dir=$PWD',
  'while [ -n "$dir" ]; do [ -x "$dir/node_modules/.bin/eksmith" ] && exec "$dir/node_modules/.bin/eksmith" settle; dir=${dir%/*}; done',
  'command -v eksmith >/dev/null && exec eksmith settle',
  'echo "eksmith: eksmith is not installed on this machine, and nodes are not changed without it. Install it, and apply again." >&2',
  'exit 1',
].join('\n');

export function addSteps(context: Context, groups: BuiltGroup[]): void {
  const { cluster, document } = context;
  const region = attribute(document.add(address('data.aws_region'), {}), 'region');
  document.add(OWNER, {
    lifecycle: {
      precondition: {
        condition: expr`${region} == ${cluster.region}`,
        error_message: `The AWS provider's region is not ${cluster.region}, which the eksmith file names.`,
      },
    },
  });
  const target = { protocol: PROTOCOL, owner: attribute(OWNER, 'id'), groupCount: groups.length };
  const { name } = cluster;
  const version = cluster.existing ? clusterAttribute(context, 'version') : cluster.version;
  const byKey = (describe: (built: BuiltGroup) => Body): Body =>
    Object.fromEntries(groups.map((built) => [built.group.key, describe(built)]));

  const intended = { ...target, cluster: { name, region: cluster.region, version } };
  document.add(GUARD, {
    ...step(context, 'guard', { input: intended, groups: byKey(intendedGroup) }),
    // Any group would pass this on. Without it, removing the last one makes a cycle.
    lifecycle: { create_before_destroy: true },
  });

  const wanted = {
    ...target,
    cluster: {
      ...intended.cluster,
      version: clusterAttribute(context, 'version'),
      arn: clusterAttribute(context, 'arn'),
    },
    rollout: cluster.nodeDefaults?.rollout ?? {},
  };
  const access = addHandover(context, (input) =>
    step(context, 'handover', { input: { ...input, protocol: PROTOCOL, groupCount: 0 }, groups: {} }),
  );
  document.add(SETTLE, {
    ...step(context, 'settle', { input: wanted, groups: byKey((built) => wantedGroup(context, built)) }),
    depends_on: access,
  });
  const snapshots = Object.fromEntries(groups.map(({ group }) => [group.key, stableJson(snapshotOf(context, group))]));
  document.add(GATE, { input: { settle: attribute(SETTLE, 'id'), groups: snapshots } });
}

function step({ cluster, root }: Context, name: string, triggers: Body): Body {
  const groups = ref(
    `{ for i, group in values(self.triggers_replace.groups) : "${ENVIRONMENT.group}\${i}" => jsonencode(group) }`,
  );
  const environment = {
    [ENVIRONMENT.step]: name,
    [ENVIRONMENT.input]: ref('jsonencode(self.triggers_replace.input)'),
    [ENVIRONMENT.identity]: call('jsonencode', identityOf(cluster, root) as Value),
  };
  return {
    triggers_replace: triggers,
    provisioner: [{ 'local-exec': { command: COMMAND, quiet: true, environment: call('merge', environment, groups) } }],
  };
}

function intendedGroup({ group, prefix, role }: BuiltGroup): Body {
  const { key, type, hold, renamedFrom } = group;
  return { key, type, hold, renamedFrom, prefix, roleArn: type === 'managed' ? role.arn : undefined };
}

function wantedGroup(context: Context, { group, name }: BuiltGroup): Body {
  const { template } = groupAddresses(group);
  return {
    ...wantedSettings(context, group),
    name,
    template: { id: attribute(template, 'id'), latest: attribute(template, 'latest_version') },
  };
}
