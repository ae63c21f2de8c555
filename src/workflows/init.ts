import { existsSync } from 'node:fs';
import { mkdir, writeFile } from 'node:fs/promises';
import { basename, dirname, extname, join, resolve } from 'node:path';
import { EksmithError } from '../errors.ts';
import { FILE_NAMES } from '../project/load.ts';
import { check } from '../spec/check.ts';
import type { Options } from './host.ts';

export interface InitOptions extends Options {
  /** Default: the folder's name. */
  name?: string;
  /** Default: AWS_REGION, else us-east-1. */
  region?: string;
}

const ENDPOINT = [
  'The Kubernetes API is private: kubectl, and any apply that drains nodes, must run inside the VPC.',
  'Set public to true to reach it from the internet, with AWS credentials.',
];

function starter(name: string, region: string) {
  return {
    name,
    region,
    version: '1.36',
    network: { cidr: '10.0.0.0/16' },
    endpoint: { public: false },
    nodeGroups: { system: { instanceTypes: ['m7g.large'], size: 2 } },
  };
}

type Starter = ReturnType<typeof starter>;

function asYaml({ name, region, version, network }: Starter): string {
  return `# yaml-language-server: $schema=node_modules/eksmith/dist/schema.json
name: ${name}
region: ${region}
version: "${version}"
network: { cidr: ${network.cidr} } # Makes a VPC. Or: { vpcId: vpc-..., subnetIds: [...] }

# ${ENDPOINT.join('\n# ')}
endpoint: { public: false }

nodeGroups:
  system:
    instanceTypes: [m7g.large]
    size: 2
`;
}

function asTypeScript({ name, region, version, network }: Starter): string {
  return `import { defineCluster } from 'eksmith';

export default defineCluster({
  name: '${name}',
  region: '${region}',
  version: '${version}',
  network: { cidr: '${network.cidr}' }, // Makes a VPC. Or: { vpcId: 'vpc-...', subnetIds: [...] }

  // ${ENDPOINT.join('\n  // ')}
  endpoint: { public: false },

  nodeGroups: {
    system: { instanceTypes: ['m7g.large'], size: 2 },
  },
});
`;
}

const WRITERS: Record<string, (cluster: Starter) => string> = {
  '.yaml': asYaml,
  '.yml': asYaml,
  '.ts': asTypeScript,
  '.json': (cluster) =>
    `${JSON.stringify({ $schema: 'node_modules/eksmith/dist/schema.json', ...cluster }, null, 2)}\n`,
};

/** Writes a starter file, in the format of `config`'s extension. It never overwrites one. */
export async function init(options: InitOptions = {}): Promise<{ file: string }> {
  const target = resolve(options.config ?? '.');
  const file = WRITERS[extname(target)] ? target : join(target, 'eksmith.yaml');
  const folder = dirname(file);
  const existing = [file, ...FILE_NAMES.map((name) => join(folder, name))].find((path) => existsSync(path));
  if (existing) throw new EksmithError('refused', `${existing} already exists, and one folder is one cluster.`);

  const name =
    options.name ??
    (basename(folder)
      .match(/[A-Za-z0-9]+/g)
      ?.join('-')
      .slice(0, 100) ||
      'cluster');
  const cluster = starter(name, options.region ?? (process.env.AWS_REGION || 'us-east-1'));
  const problems = check(cluster).problems.map(({ path, remedy }) => `--${path[0]} is not valid. ${remedy}`);
  if (problems.length > 0) throw new EksmithError('invalid-input', problems.join('\n'));
  await mkdir(folder, { recursive: true });
  await writeFile(file, (WRITERS[extname(file)] ?? asYaml)(cluster), { flag: 'wx' });
  return { file };
}
