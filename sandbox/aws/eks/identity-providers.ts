import { randomUUID } from 'node:crypto';
import type {
  AssociateIdentityProviderConfigRequest,
  DescribeIdentityProviderConfigRequest,
  OidcIdentityProviderConfig,
} from '@aws-sdk/client-eks';
import { check, found, inUse } from './errors.ts';
import { type Operations, onCluster, type Paging, page } from './operations.ts';
import { arnOf, type Cluster } from './state.ts';
import { checkedTags } from './tags.ts';
import { instantUpdate } from './updates.ts';

function find(cluster: Cluster, input: DescribeIdentityProviderConfigRequest): OidcIdentityProviderConfig {
  const name = input.identityProviderConfig?.name ?? '';
  return found(cluster.identityProviders.get(name), `No identity provider config found for name: ${name}`);
}

function associate(cluster: Cluster, { oidc, tags }: AssociateIdentityProviderConfigRequest): object {
  const name = oidc?.identityProviderConfigName;
  check(name && oidc.clientId, 'An identity provider config needs a name and a client ID.');
  check(oidc.issuerUrl?.startsWith('https://'), 'The issuer URL must begin with https://');
  if (cluster.identityProviders.size > 0) throw inUse('The cluster already has an OIDC identity provider.');
  const resource = `identityproviderconfig/${cluster.name}/oidc/${name}/${randomUUID()}`;
  cluster.identityProviders.set(name, {
    ...oidc,
    identityProviderConfigArn: arnOf(cluster.region.name, resource),
    clusterName: cluster.name,
    status: 'ACTIVE',
    tags: checkedTags(tags),
  });
  return {
    ...instantUpdate(cluster.updates, 'AssociateIdentityProviderConfig', { IdentityProviderConfig: oidc }),
    tags,
  };
}

function disassociate(cluster: Cluster, input: DescribeIdentityProviderConfigRequest): object {
  cluster.identityProviders.delete(find(cluster, input).identityProviderConfigName ?? '');
  const params = { IdentityProviderConfig: input.identityProviderConfig };
  return instantUpdate(cluster.updates, 'DisassociateIdentityProviderConfig', params);
}

function describe(cluster: Cluster, input: DescribeIdentityProviderConfigRequest): object {
  return { identityProviderConfig: { oidc: find(cluster, input) } };
}

function list(cluster: Cluster, input: Paging): object {
  const configs = [...cluster.identityProviders.keys()].map((name) => ({ type: 'oidc', name }));
  return page('identityProviderConfigs', configs, input);
}

export const identityProviderOperations: Operations = {
  AssociateIdentityProviderConfig: onCluster('POST', '/identity-provider-configs/associate', associate),
  DisassociateIdentityProviderConfig: onCluster('POST', '/identity-provider-configs/disassociate', disassociate),
  DescribeIdentityProviderConfig: onCluster('POST', '/identity-provider-configs/describe', describe),
  ListIdentityProviderConfigs: onCluster('GET', '/identity-provider-configs', list),
};
