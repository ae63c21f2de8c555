// Runs a compiled document on a real engine with no provider: each AWS resource becomes a terraform_data.
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { type Compiled, compileJson } from './cluster.ts';
import { start } from './deployment.ts';

const DATA = { aws_region: 'us-east-1', aws_default_tags: {}, aws_service_principal: 'ec2.amazonaws.com' };
/** The attributes, of those that tests change, that the provider can't update in place. */
const FORCES_NEW = ['name_prefix', 'node_group_name_prefix', 'node_role_arn'];
const GROUP = /^aws_(eks_node|autoscaling)_group-eksmith_/;

/** Stands in for `eksmith settle`. The engine is its parent. */
const STEP = `
[ "$EKSMITH_STEP" = "$KILL_IN" ] && kill -9 $PPID
[ "$EKSMITH_STEP" = "$FAIL_IN" ] && exit 1
env | grep ^EKSMITH_ > "$EKSMITH_STEP.env"
`;

/** `aws_x.name` becomes `terraform_data.aws_x-name`, and each of its attributes becomes the id. */
function redirect(text: string) {
  return text
    .replace(/data\.(aws_\w+)\.\w+\.\w+/g, 'local.$1')
    .replace(
      /\b(aws_\w+)\.(eksmith[\w-]*)((?:\.\w+|\[\d+\])*)/g,
      (_, type, name, path) => `terraform_data.${type}-${name}${path && '.id'}`,
    );
}

function withStandIns(document: Compiled): Compiled {
  const { resource, locals, output, moved } = JSON.parse(redirect(JSON.stringify(document)));
  const { terraform_data, ...aws } = resource;
  for (const [type, named] of Object.entries(aws)) {
    for (const [name, { lifecycle, depends_on, ...input }] of Object.entries<Compiled>(named)) {
      const { ignore_changes = [], postcondition: _, ...kept } = lifecycle ?? {};
      const triggers_replace = FORCES_NEW.filter((key) => !ignore_changes.includes(key)).map((key) => input[key]);
      terraform_data[`${type}-${name}`] = { input, triggers_replace, lifecycle: kept, depends_on };
    }
  }
  return { resource: { terraform_data }, locals: { ...locals, ...DATA }, output, moved };
}

export class StandIns {
  readonly #folder = mkdtempSync(join(tmpdir(), 'eksmith-graph-'));
  readonly #engine: string;
  readonly #alter: (resources: Compiled) => void;

  /** `alter` changes each document, to show what a part of it is for. */
  constructor(engine: string, alter: (resources: Compiled) => void = () => {}) {
    this.#engine = engine;
    this.#alter = alter;
    writeFileSync(join(this.#folder, 'step.sh'), STEP);
  }

  write(nodeGroups: object, fields: object = {}) {
    const network = { vpcId: 'vpc-1', subnetIds: ['subnet-1', 'subnet-2'] };
    const nodeDefaults = { instanceTypes: ['m7g.large'] };
    const document = withStandIns(compileJson({ network, nodeDefaults, nodeGroups, ...fields }));
    this.#alter(document.resource.terraform_data);
    return this.writeDocument(document);
  }

  writeDocument(document: Compiled) {
    writeFileSync(join(this.#folder, 'main.tf.json'), JSON.stringify(document));
    return this;
  }

  run(args: string[], env: Record<string, string> = {}) {
    return start(this.#engine, args, this.#folder, { EKSMITH_NODE: '/bin/sh', EKSMITH_CLI: 'step.sh', ...env }).done;
  }

  /** `early` is what was deleted while settle had not succeeded, and `late` what was deleted after it had. */
  async apply({ fail = '', kill = '', flags = [] as string[] } = {}) {
    const { code, stdout, stderr } = await this.run(['apply', '-auto-approve', '-json', ...flags], {
      FAIL_IN: fail,
      KILL_IN: kill,
    });
    const outcome = { code, early: [] as string[], late: [] as string[] };
    let settled = false;
    for (const { type, hook, diagnostic } of stdout
      .split('\n')
      .slice(0, -1)
      .map((line) => JSON.parse(line))) {
      const name = hook?.resource.resource_name;
      if (diagnostic?.severity === 'error' && !diagnostic.summary.includes('local-exec'))
        throw new Error(JSON.stringify(diagnostic));
      if (type === 'apply_complete' && name === 'eksmith_settle' && hook.action !== 'delete') settled = true;
      if (type === 'apply_start' && hook.action === 'delete' && name.startsWith('aws_'))
        outcome[settled ? 'late' : 'early'].push(name);
    }
    if (stderr) throw new Error(stderr);
    return outcome;
  }

  /** The ids of the groups in the state, deposed ones too. */
  groups(): string[] {
    const { resources } = JSON.parse(readFileSync(join(this.#folder, 'terraform.tfstate'), 'utf8'));
    return resources
      .filter(({ name }) => GROUP.test(name))
      .flatMap(({ instances }) => instances.map(({ attributes }) => attributes.id));
  }

  /** The variables that a step had when it last succeeded. */
  environment(step: string): Record<string, string> {
    const lines = readFileSync(join(this.#folder, `${step}.env`), 'utf8').split('\n');
    return Object.fromEntries(lines.map((line) => line.split(/=(.*)/, 2)));
  }

  remove() {
    rmSync(this.#folder, { recursive: true, force: true });
  }
}

export function groupsIn(deleted: string[]) {
  return deleted
    .filter((name) => GROUP.test(name))
    .map((name) => name.replace(GROUP, ''))
    .sort();
}
