// Starting an engine costs seconds, so one root calls every example as a module, and each engine validates once.
import { cpSync, existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { synth } from '../../src/index.ts';
import { FILE_NAMES } from '../../src/project/load.ts';
import { clients, createNetwork, env } from '../support/account.ts';
import { start } from '../support/deployment.ts';

const SOURCE = fileURLToPath(new URL('../../examples', import.meta.url));
const LEFT_BY_A_RUN = /^(\.terraform.*|.*\.tfstate.*|eksmith\.(lock|tf)\.json)$/;
const EXAMPLES = readdirSync(SOURCE, { recursive: true, encoding: 'utf8' })
  .filter((path) => FILE_NAMES.includes(basename(path)))
  .map(dirname);

/** Faults planted in copies of one example, with what both engines say of each. */
const FAULTS = {
  attribute: ['resource "aws_vpc" "bad" { cidr = "10.0.0.0/16" }', 'Unsupported argument'],
  value: ['resource "aws_vpc" "bad" { instance_tenancy = "odd" }', 'expected instance_tenancy to be one of'],
  local: ['output "bad" { value = local.eksmith.absent }', 'Unsupported attribute'],
};

const root = mkdtempSync(join(tmpdir(), 'eksmith examples '));
const backends = [];
const PROVIDER = { aws: { region: 'us-east-1' } };

function writeRoot(folder, body) {
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, 'main.tf.json'), JSON.stringify(body));
}

async function init(engine, folder) {
  rmSync(join(folder, '.terraform.lock.hcl'), { force: true });
  const { code, output } = await start(engine, ['init', '-input=false', '-no-color'], folder).done;
  expect(code, output).toBe(0);
}

/** A module's backend is ignored, so it moves to a root of its own, which needs no provider. */
function takeBackend(file) {
  const document = JSON.parse(readFileSync(file, 'utf8'));
  if (!document.terraform.backend) return;
  backends.push(document.terraform.backend);
  delete document.terraform.backend;
  writeFileSync(file, JSON.stringify(document));
}

async function createBucket(name) {
  const authorization = 'AWS4-HMAC-SHA256 Credential=sandbox/20260101/us-east-1/s3/aws4_request';
  const response = await fetch(`${env.AWS_ENDPOINT_URL}/${name}`, { method: 'PUT', headers: { authorization } });
  expect(response.status, await response.text()).toBe(200);
}

beforeAll(async () => {
  cpSync(SOURCE, join(root, 'examples'), { recursive: true, filter: (path) => !LEFT_BY_A_RUN.test(basename(path)) });
  for (const example of EXAMPLES) takeBackend((await synth({ config: join(root, 'examples', example) })).file);
  for (const [name, [text]] of Object.entries(FAULTS)) {
    cpSync(join(root, 'examples/minimal'), join(root, 'faults', name), { recursive: true });
    writeFileSync(join(root, 'faults', name, 'fault.tf'), text);
  }
  const folders = [
    ...EXAMPLES.map((name) => `examples/${name}`),
    ...Object.keys(FAULTS).map((name) => `faults/${name}`),
  ];
  const modules = folders.map((folder) => [folder.replaceAll('/', '_'), { source: `./${folder}` }]);
  writeRoot(root, { module: Object.fromEntries(modules) });
});
afterAll(() => rmSync(root, { recursive: true, force: true }));

describe.each(['tofu', 'terraform'])('%s', (engine) => {
  let diagnostics = [];
  const isPlanted = ({ range }) => range?.filename.startsWith('faults/');

  beforeAll(async () => {
    await init(engine, root);
    ({ diagnostics } = JSON.parse((await start(engine, ['validate', '-json'], root).done).stdout));
  });

  test(`finds no error or warning in ${EXAMPLES.length} examples`, () => {
    expect(diagnostics.filter((each) => !isPlanted(each))).toEqual([]);
  });

  test.each(Object.keys(FAULTS))('finds a wrong %s in the same run', (name) => {
    const found = diagnostics.filter(({ range }) => range?.filename === `faults/${name}/fault.tf`);
    expect(found.map(({ summary }) => summary)).toEqual([expect.stringContaining(FAULTS[name][1])]);
  });

  test("initialises each example's backend", async () => {
    expect(backends).not.toEqual([]);
    for (const [index, backend] of backends.entries()) {
      const folder = join(root, 'backends', `${engine}-${index}`);
      if (backend.s3) await createBucket(backend.s3.bucket);
      writeRoot(folder, { terraform: { backend } });
      await init(engine, folder);
    }
  });
});

/** One provider for all, where an example's own would be the same. */
async function rootOf(name, examples) {
  const folder = join(root, name);
  for (const example of examples) {
    const file = join(root, 'examples', example, 'eksmith.tf.json');
    const document = JSON.parse(readFileSync(file, 'utf8'));
    if (JSON.stringify(document.provider) === JSON.stringify(PROVIDER)) delete document.provider;
    writeFileSync(file, JSON.stringify(document));
  }
  const modules = examples.map((example) => [example.replaceAll('/', '_'), { source: `../examples/${example}` }]);
  writeRoot(folder, { provider: PROVIDER, module: Object.fromEntries(modules) });
  await init('tofu', folder);
  return async (...args) => {
    const { code, output } = await start('tofu', [...args, '-input=false', '-no-color', '-parallelism=40'], folder)
      .done;
    expect(code, output.slice(-6000)).toBe(0);
    return output;
  };
}

const lastLine = (example) => {
  const name = FILE_NAMES.find((file) => existsSync(join(SOURCE, example, file)));
  return readFileSync(join(SOURCE, example, name), 'utf8')
    .trim()
    .split('\n')
    .at(-1);
};
const PLAN_ONLY = EXAMPLES.filter((example) => lastLine(example).includes('can plan this, but not apply it'));
const APPLIED = EXAMPLES.filter((example) => !PLAN_ONLY.includes(example));

test(`${APPLIED.length} examples apply, and then plan empty`, async () => {
  // One example looks its network up by tags.
  const { vpcId, subnetIds } = await createNetwork();
  const { ec2, eks, iam } = clients();
  // Another adds a group to a cluster that is already there.
  const trust = { Effect: 'Allow', Action: 'sts:AssumeRole', Principal: { Service: 'eks.amazonaws.com' } };
  const AssumeRolePolicyDocument = JSON.stringify({ Version: '2012-10-17', Statement: [trust] });
  const { Role } = await iam.createRole({ RoleName: 'theirs', AssumeRolePolicyDocument });
  await eks.createCluster({
    name: 'theirs',
    version: '1.35',
    roleArn: Role.Arn,
    resourcesVpcConfig: { subnetIds },
    accessConfig: { authenticationMode: 'API' },
  });
  await ec2.createTags({ Resources: [vpcId], Tags: [{ Key: 'Name', Value: 'main' }] });
  await ec2.createTags({ Resources: subnetIds, Tags: [{ Key: 'kubernetes.io/role/internal-elb', Value: '1' }] });
  const tofu = await rootOf('applied', APPLIED);
  await tofu('apply', '-auto-approve');
  expect(await tofu('plan', '-detailed-exitcode')).toContain('No changes');
});

test.runIf(PLAN_ONLY.length > 0)(`the provider plans the other ${PLAN_ONLY.length}`, async () => {
  const tofu = await rootOf('planned', PLAN_ONLY);
  const output = await tofu('plan');
  for (const example of PLAN_ONLY) expect(output).toContain(`# module.${example.replaceAll('/', '_')}.`);
});
