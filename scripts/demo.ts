// Takes the mixed example through its life, in a sandbox of its own.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { copyFile, mkdtemp, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { installTools } from '../sandbox/install.ts';
import { buildCli, startSandbox } from '../sandbox/start.ts';

const EXAMPLE = new URL('../examples/mixed/eksmith.yaml', import.meta.url);
const PROGRESS_MS = 2000;

const NOTHING = /$^/;
/** What an apply prints, without a line for each resource and step of the engine. */
const SUMMARY = /^(?!(create|update|replace|delete) |aws_|terraform_data|Planning|Installing|Pinning)/;

/** Each command, with the lines of it to show. */
const STEPS: [title: string, command: string, shown?: RegExp][] = [
  ['Create the VPC, the cluster and both groups', 'eksmith apply --yes', SUMMARY],
  ['Get access', 'eksmith kubeconfig > "$KUBECONFIG"'],
  ['Wait for the nodes', 'kubectl wait nodes --all --for=condition=Ready --timeout=2m', NOTHING],
  ['List them', 'kubectl get nodes --label-columns=eksmith/group'],
  ['A second plan is empty', 'eksmith plan --detailed-exitcode', SUMMARY],
  ['Start a workload', 'kubectl create deployment web --image=nginx --replicas=6'],
  ['Give it a budget', 'kubectl create poddisruptionbudget web --selector=app=web --max-unavailable=1'],
  ['Wait for it', 'kubectl rollout status deployment/web', /successfully/],
  ['Change an instance type', 'sed -i.old s/m7g.large/m7g.xlarge/ eksmith.yaml'],
  ['See what that does, with no engine and no AWS', 'eksmith diff --from eksmith.yaml.old', SUMMARY],
  [
    'The new group comes up, and the old one is drained before it goes',
    'eksmith apply --yes 2>&1',
    new RegExp(`^aws_eks_node_group.*complete|${SUMMARY.source}`),
  ],
  [
    'The workload is on the new nodes',
    'kubectl get pods --output=custom-columns=POD:.metadata.name,NODE:.spec.nodeName',
  ],
  ['Which are these', 'kubectl get nodes --label-columns=node.kubernetes.io/instance-type'],
  ['Delete it all', 'eksmith destroy --yes', /^Destroyed/],
];

// The sandbox uses the AWS SDK in this process, and on Node 20 that prints a notice.
process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED = 'true';

const interrupt = new AbortController();
for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(name, () => interrupt.abort());

/** Prints dots while it runs. Its own process group hears of a Ctrl-C once, and is waited for. */
async function run(command: string, cwd: string, env: NodeJS.ProcessEnv): Promise<string> {
  interrupt.signal.throwIfAborted();
  process.stdout.write(`$ ${command} `);
  const child = spawn('/bin/sh', ['-c', `exec ${command}`], {
    cwd,
    env,
    stdio: ['ignore', 'pipe', 'pipe'],
    detached: true,
  });
  const stop = (): void => void child.kill('SIGINT');
  interrupt.signal.addEventListener('abort', stop);
  const dots = setInterval(() => process.stdout.write('.'), PROGRESS_MS).unref();
  const [[code], stdout, stderr] = await Promise.all([once(child, 'close'), text(child.stdout), text(child.stderr)]);
  clearInterval(dots);
  interrupt.signal.removeEventListener('abort', stop);
  console.log();
  if (code !== 0) throw new Error(`${stdout}${stderr}\`${command}\` failed.`);
  return stdout;
}

async function tour(env: NodeJS.ProcessEnv): Promise<void> {
  const folder = await mkdtemp(join(tmpdir(), 'eksmith-demo-'));
  try {
    await copyFile(EXAMPLE, join(folder, 'eksmith.yaml'));
    console.log(`\n$ cat eksmith.yaml\n${(await readFile(EXAMPLE, 'utf8')).trimEnd()}`);
    for (const [title, command, shown = /./] of STEPS) {
      console.log(`\n# ${title}`);
      const printed = (await run(command, folder, env)).split('\n').filter(Boolean);
      for (const line of printed) if (shown.test(line)) console.log(line);
    }
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

async function main(): Promise<void> {
  console.log('Starting an emulated AWS account on this machine. Your own accounts are not used.');
  await Promise.all([installTools(), buildCli()]);
  interrupt.signal.throwIfAborted();
  const sandbox = await startSandbox();
  try {
    await tour({ ...process.env, ...sandbox.env });
  } finally {
    await sandbox.stop();
  }
  console.log('\nThe sandbox is stopped and its files are removed.');
}

try {
  await main();
  process.exit(0);
} catch (error) {
  console.error(interrupt.signal.aborted ? 'Interrupted.' : (error as Error).message);
  process.exit(1);
}
