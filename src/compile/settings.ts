import type { Cluster } from '../spec/resolve.ts';
import type { Body, Text } from '../terraform/expression.ts';
import type { Identity, Root } from '../terraform/root.ts';
import type { Context } from './context.ts';

export const PROVIDER_VERSION = '~> 6.28';

/** The `terraform` and `provider` blocks, less what the user's own files declare. */
export function addSettings({ cluster, root, document }: Context): void {
  document.settings.terraform = {
    required_version: '>= 1.7',
    required_providers: root.requiredProviders
      ? undefined
      : { aws: { source: 'hashicorp/aws', version: PROVIDER_VERSION } },
    backend: backendOf(cluster),
  };
  if (root.provider) return;
  const role = cluster.aws?.assumeRole;
  document.settings.provider = {
    aws: {
      region: cluster.region,
      profile: cluster.aws?.profile,
      assume_role: role && { role_arn: role.arn, external_id: role.externalId, session_name: role.sessionName },
    },
  };
}

function backendOf({ backend, name, region, aws }: Cluster): Body | undefined {
  if (!backend?.s3) return backend;
  const locking = backend.s3.dynamodb_table ? {} : { use_lockfile: true };
  return {
    s3: {
      key: `eksmith/${region}/${name}.tfstate`,
      region,
      encrypt: true,
      profile: aws?.profile,
      ...locking,
      ...backend.s3,
    },
  };
}

/** Whom the provider acts as, and so settle too. */
export function identityOf({ aws }: Cluster, root: Root): Identity<Text> {
  return root.provider ?? { profile: aws?.profile, roles: aws?.assumeRole && [aws.assumeRole] };
}
