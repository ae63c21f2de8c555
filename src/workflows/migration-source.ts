// Reads what a migration starts from: the state, and what only AWS and Kubernetes know.
import { writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { Aws } from '../aws/index.ts';
import type { EngineOptions } from '../engine/engine.ts';
import { EksmithError, messageOf } from '../errors.ts';
import type { Source } from '../migrate/source.ts';
import type { Facts } from '../migrate/types.ts';
import { readText } from '../project/text.ts';
import type { LiveCluster } from '../settle/live.ts';
import { readState, type State } from '../terraform/state.ts';
import type { Options } from './host.ts';
import { connectKubernetes, engineOf } from './project.ts';
import { withPlanFile } from './workspace.ts';

/** An `init` in the root would fetch the module and its old providers, so a new backend is opened in a scratch folder. */
export async function pullState(
  folder: string,
  backend: string | undefined,
  options: Options & EngineOptions & { state?: string },
): Promise<State> {
  if (options.state) {
    const text = await readText(options.state, 500);
    if (text === undefined) throw new EksmithError('invalid-input', `There is no file ${options.state}.`);
    return readState(text);
  }
  try {
    return await engineOf(folder, options).stateAsIs();
  } catch (error) {
    if ((error as EksmithError).code !== 'engine-failed') throw error;
  }
  if (!backend) {
    const workspace =
      process.env.TF_WORKSPACE || (await readText(join(folder, '.terraform/environment'), 1)) || 'default';
    const file = join(folder, workspace === 'default' ? '' : `terraform.tfstate.d/${workspace}`, 'terraform.tfstate');
    return readState((await readText(file, 500)) ?? '');
  }
  return withPlanFile(async (file) => {
    await writeFile(join(dirname(file), 'backend.tf'), backend);
    const engine = engineOf(dirname(file), options);
    // The backend is ready before the providers are, and reading needs none of them.
    const failure = await engine.init().then(
      () => undefined,
      (error: unknown) => error,
    );
    return engine.stateAsIs().catch((error: unknown) => {
      throw new EksmithError(
        'engine-failed',
        `${messageOf(failure ?? error)}\nRun the engine's init here first, or give --state.`,
      );
    });
  });
}

export async function readFacts(source: Source, aws: Aws): Promise<Omit<Facts, 'network'> & { cluster: LiveCluster }> {
  const { arn } = source.cluster.attributes;
  const [cluster, groups] = await Promise.all([aws.cloud.cluster(), aws.cloud.groups()]);
  if (!cluster || cluster.arn !== arn) {
    throw new EksmithError(
      'refused',
      `${await aws.caller()} doesn't find ${arn}. Set AWS_PROFILE to an identity in its account.`,
    );
  }
  const { images } = await aws.cloud.inspect(
    groups.filter(({ managed }) => !managed),
    [],
  );
  return { cluster, authenticationMode: cluster.authenticationMode, imageNames: images };
}

/** Nothing if this identity may drain nodes. Else what to do about it. */
export async function accessAdvice(aws: Aws, cluster: LiveCluster): Promise<string[]> {
  const kubernetes = await connectKubernetes(aws, cluster, { attempts: 2 });
  try {
    const missing = await kubernetes.missingRights();
    if (missing.length === 0) return [];
    const principal = (await aws.caller())
      .replace(/:sts::(\d+):assumed-role\/([^/]+).*/, ':iam::$1:role/$2')
      .replace(':sts::', ':iam::');
    const mode = cluster.authenticationMode === 'CONFIG_MAP' ? 'authenticationMode: API_AND_CONFIG_MAP\n' : '';
    const entry = `${mode}access:\n  operator: { principal: "${principal}", policies: [cluster-admin] }`;
    return [
      `You may not ${missing.join(' or ')} in Kubernetes, and a drain needs that. Add this to the file, with the role's path if it has one:\n${entry}`,
    ];
  } catch (error) {
    return [`Whether you may evict pods was not checked. ${messageOf(error).split('\n')[0]}`];
  } finally {
    await kubernetes.close();
  }
}
