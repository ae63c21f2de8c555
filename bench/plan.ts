// `eksmith diff` and `eksmith plan` against the peer's `tofu plan`, on clusters that both have applied.
import { cp } from 'node:fs/promises';
import { join } from 'node:path';
import { EKS } from '@aws-sdk/client-eks';
import { createNetwork, type Network, REGION, sandbox, waitFor, withLatency } from './account.ts';
import { clusterFile, DISK } from './cluster-file.ts';
import { medians, run } from './process.ts';
import { progress, type Settings, writeFiles } from './suite.ts';
import { compare, inSeconds, type Row } from './table.ts';

const TOFU_PLAN = ['tofu', 'plan', '-input=false', '-no-color', '-detailed-exitcode'];
const CHANGES = 2;
/** The provider sleeps 5 s for each launch template that it makes. */
const SETUP = { TF_CLI_ARGS_apply: '-parallelism=60' };
/** The data source makes the engine start and configure the provider. */
const EMPTY_ROOT = `provider "aws" { region = "${REGION}" }\ndata "aws_region" "this" {}\n`;

interface Cost {
  seconds: number;
  calls: number;
}

type Plan = (edited?: boolean) => Promise<Cost>;

interface Contest {
  ours: Plan;
  diff(): Promise<Cost>;
  peer: Plan;
  empty: Plan;
}

async function cost(command: string[], cwd: string, edited = false): Promise<Cost> {
  const { aws } = sandbox();
  await aws.clearCalls({});
  const { seconds } = await run(command, { cwd, exitCode: edited ? CHANGES : 0 });
  return { seconds, calls: (await aws.calls({})).length };
}

/** Raises the quota of managed groups as soon as the cluster exists, which is seconds before its first group does. */
async function create(cluster: string, groups: number, command: string[], cwd: string): Promise<void> {
  const exists = async (): Promise<boolean> => !!(await new EKS().listClusters()).clusters?.includes(cluster);
  await Promise.all([
    run(command, { cwd, env: SETUP }),
    waitFor(cluster, exists).then(() => sandbox().eks.setGroupQuota({ cluster, groups })),
  ]);
  progress(`Applied ${cluster}`);
}

async function setUpOurs(folder: string, groups: number, network: Network): Promise<Pick<Contest, 'ours' | 'diff'>> {
  const name = `ours-${groups}`;
  const file = (edited = false): Record<string, string> => ({
    'eksmith.yaml': clusterFile(name, groups, network, edited ? DISK.after : DISK.before),
  });
  const [cwd, before] = [await writeFiles(join(folder, 'ours'), file()), join(folder, 'before')];
  await create(name, groups, ['eksmith', 'apply', '--yes'], cwd);
  await cp(join(cwd, 'eksmith.lock.json'), join(await writeFiles(before, file()), 'eksmith.lock.json'));
  const eksmith = async (args: string[], edited?: boolean): Promise<Cost> =>
    cost(['eksmith', ...args, '--detailed-exitcode'], await writeFiles(cwd, file(edited)), edited);
  return { ours: (edited) => eksmith(['plan'], edited), diff: () => eksmith(['diff', '--from', before], true) };
}

async function setUpPeer(cwd: string, root: string, groups: number, { vpcId, subnetIds }: Network): Promise<Plan> {
  const name = `peer-${groups}`;
  const variables = { name, groups, vpc_id: vpcId, subnet_ids: subnetIds, disk_size: DISK.before };
  await cp(root, cwd, { recursive: true });
  await writeFiles(cwd, { 'terraform.tfvars.json': JSON.stringify(variables) });
  await run(['tofu', 'init', '-input=false'], { cwd });
  await create(name, groups, ['tofu', 'apply', '-auto-approve', '-input=false', '-no-color'], cwd);
  return (edited) => cost([...TOFU_PLAN, ...(edited ? [`-var=disk_size=${DISK.after}`] : [])], cwd, edited);
}

async function setUpEmpty(cwd: string): Promise<Plan> {
  await run(['tofu', 'init', '-input=false'], { cwd: await writeFiles(cwd, { 'main.tf': EMPTY_ROOT }) });
  return () => cost(TOFU_PLAN, cwd);
}

async function setUp({ folder, peer: root }: Settings, groups: number): Promise<Contest> {
  const network = await createNetwork();
  const [ours, empty, peer] = await Promise.all([
    setUpOurs(folder, groups, network),
    setUpEmpty(join(folder, 'empty')),
    root ? setUpPeer(join(folder, 'peer'), root, groups, network) : undefined,
  ]);
  return { ...ours, empty, peer: peer ?? empty };
}

/** The bars are set against a peer, not against the empty plan. */
function barred({ peer }: Settings, rows: Row[]): Row[] {
  return peer ? rows : rows.map((row) => ({ ...row, bar: undefined }));
}

export async function plan20(settings: Settings): Promise<Row[]> {
  const { ours, diff, peer, empty } = await setUp(settings, 20);
  return withLatency(async () => {
    const same = await medians(settings.runs, { ours, peer, empty });
    // Our plan of a roll reads pods, and the sandbox starts Kubernetes at the first connection.
    await ours(true);
    const edited = await medians(settings.runs, { diff, peer: () => peer(true), ours: () => ours(true) });
    return barred(settings, [
      compare('diff, one edit, 20 groups', edited.diff.seconds, edited.peer.seconds, 25),
      compare('plan, 20 groups', same.ours.seconds, same.peer.seconds, 1.35),
      compare('plan, 20 groups, one edit', edited.ours.seconds, edited.peer.seconds, 1.35),
      compare('AWS calls in a plan, 20 groups', same.ours.calls, same.peer.calls, undefined, String),
      { work: "the engine's empty plan", peer: inSeconds(same.empty.seconds) },
    ]);
  });
}

export async function plan100(settings: Settings): Promise<Row[]> {
  const { ours, peer } = await setUp(settings, 100);
  const same = await withLatency(() => medians(settings.runs, { ours, peer }));
  return barred(settings, [
    compare('plan, 100 groups', same.ours.seconds, same.peer.seconds, 2),
    compare('AWS calls in a plan, 100 groups', same.ours.calls, same.peer.calls, 2, String),
  ]);
}
