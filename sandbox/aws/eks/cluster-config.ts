import type {
  AssociateEncryptionConfigRequest,
  Cluster as ClusterDescription,
  EncryptionConfig,
  Logging,
  LogType,
  UpdateClusterConfigRequest,
  UpdateClusterVersionRequest,
  UpdateType,
  VpcConfigRequest,
  VpcConfigResponse,
} from '@aws-sdk/client-eks';
import ipaddr from 'ipaddr.js';
import type { Region } from '../context.ts';
import { bootstrapEntries } from './access.ts';
import { check, inUse, invalidRequest } from './errors.ts';
import { syncNodes } from './nodes.ts';
import { type Operations, onCluster } from './operations.ts';
import { checkSecurityGroups, countZones, findSubnets } from './references.ts';
import type { Cluster } from './state.ts';
import { instantUpdate, type UpdateParams } from './updates.ts';
import { minorOf, SUPPORTED_VERSIONS } from './versions.ts';

const LOG_TYPES: LogType[] = ['api', 'audit', 'authenticator', 'controllerManager', 'scheduler'];
export const AUTHENTICATION_MODES = ['CONFIG_MAP', 'API_AND_CONFIG_MAP', 'API'];

export function mergeLogging(...settings: (Logging | undefined)[]): Logging {
  const setups = settings.flatMap((logging) => logging?.clusterLogging ?? []);
  const unknown = setups.flatMap(({ types = [] }) => types).find((type) => !LOG_TYPES.includes(type));
  check(!unknown, `The log type is not valid: ${unknown}`);
  const isOn = (type: LogType): boolean => setups.findLast(({ types }) => types?.includes(type))?.enabled ?? false;
  const clusterLogging = [true, false].map((enabled) => ({
    types: LOG_TYPES.filter((type) => isOn(type) === enabled),
    enabled,
  }));
  return { clusterLogging: clusterLogging.filter(({ types }) => types.length > 0) };
}

export async function mergeVpcConfig(
  region: Region,
  current: VpcConfigResponse | undefined,
  request: VpcConfigRequest | undefined,
): Promise<VpcConfigResponse> {
  const config = { endpointPublicAccess: true, endpointPrivateAccess: false, ...current, ...request };
  const { securityGroupIds = [], publicAccessCidrs = [] } = config;
  const subnets = await findSubnets(region, config.subnetIds, current?.vpcId);
  const vpcId = subnets[0]?.VpcId;
  check(countZones(subnets) >= 2, 'Subnets specified must be in at least two different AZs');
  check(securityGroupIds.length <= 5, 'A cluster takes at most 5 security groups.');
  await checkSecurityGroups(region, securityGroupIds, vpcId);
  check(
    config.endpointPublicAccess || config.endpointPrivateAccess,
    'Private and public endpoint access cannot both be false.',
  );
  for (const cidr of publicAccessCidrs) {
    check(
      ipaddr.isValidCIDR(cidr) && ipaddr.parseCIDR(cidr)[0].range() !== 'private',
      `The following CIDRs are not allowed in publicAccessCidrs: [${cidr}]`,
    );
  }
  const cidrs = publicAccessCidrs.length > 0 ? publicAccessCidrs : ['0.0.0.0/0'];
  return { ...config, vpcId, securityGroupIds, publicAccessCidrs: cidrs };
}

export function checkAutoMode(description: ClusterDescription): void {
  const { computeConfig, storageConfig, kubernetesNetworkConfig: network, accessConfig } = description;
  const parts = [computeConfig, storageConfig?.blockStorage, network?.elasticLoadBalancing];
  const enabled = parts.filter((part) => part?.enabled).length;
  check(
    enabled === 0 || enabled === parts.length,
    'For EKS Auto Mode, please ensure that all required configs, including computeConfig, kubernetesNetworkConfig, and blockStorage are all either fully enabled or fully disabled.',
  );
  check(
    enabled === 0 || accessConfig?.authenticationMode !== 'CONFIG_MAP',
    'EKS Auto Mode needs the authentication mode API or API_AND_CONFIG_MAP.',
  );
}

export function checkEncryption(config: EncryptionConfig[] | undefined): void {
  check(
    config?.length === 1 && /^arn:[\w-]+:kms:/.test(config[0]?.provider?.keyArn ?? ''),
    'The encryption configuration must name one KMS key by its ARN.',
  );
}

interface Change {
  type: UpdateType;
  params: UpdateParams;
  fields: Partial<ClusterDescription>;
}

async function vpcChanges(cluster: Cluster, request: VpcConfigRequest): Promise<Change[]> {
  const { endpointPublicAccess, endpointPrivateAccess, publicAccessCidrs, subnetIds, securityGroupIds } = request;
  const resourcesVpcConfig = await mergeVpcConfig(cluster.region, cluster.description.resourcesVpcConfig, request);
  const fields = { resourcesVpcConfig };
  const access = {
    EndpointPublicAccess: endpointPublicAccess,
    EndpointPrivateAccess: endpointPrivateAccess,
    PublicAccessCidrs: publicAccessCidrs,
  };
  const changes: Change[] = [
    { type: 'EndpointAccessUpdate', params: access, fields },
    { type: 'VpcConfigUpdate', params: { Subnets: subnetIds, SecurityGroups: securityGroupIds }, fields },
  ];
  return changes.filter(({ params }) => Object.values(params).some((value) => value !== undefined));
}

function accessChange({ description }: Cluster, { accessConfig }: UpdateClusterConfigRequest): Change {
  const [from = '', to = ''] = [description.accessConfig?.authenticationMode, accessConfig?.authenticationMode];
  check(
    AUTHENTICATION_MODES.indexOf(to) === AUTHENTICATION_MODES.indexOf(from) + 1,
    `Unsupported authentication mode update from ${from} to ${to}`,
  );
  return { type: 'AccessConfigUpdate', params: { AuthenticationMode: to }, fields: { accessConfig } };
}

function autoModeChange({ description }: Cluster, input: UpdateClusterConfigRequest): Change {
  const { computeConfig, storageConfig } = input;
  const elasticLoadBalancing = input.kubernetesNetworkConfig?.elasticLoadBalancing;
  const kubernetesNetworkConfig = { ...description.kubernetesNetworkConfig, elasticLoadBalancing };
  const fields = { computeConfig, storageConfig, kubernetesNetworkConfig };
  checkAutoMode({ ...description, ...fields });
  return { type: 'AutoModeUpdate', params: { ComputeConfig: computeConfig, StorageConfig: storageConfig }, fields };
}

/** Settings that are stored as given, with the type of their update and its parameter. */
export const PLAIN_SETTINGS = [
  ['upgradePolicy', 'UpgradePolicyUpdate', 'UpgradePolicy'],
  ['zonalShiftConfig', 'ZonalShiftConfigUpdate', 'ZonalShiftConfig'],
  ['remoteNetworkConfig', 'RemoteNetworkConfigUpdate', 'RemoteNetworkConfig'],
  ['deletionProtection', 'DeletionProtectionUpdate', 'DeletionProtection'],
  ['controlPlaneScalingConfig', 'ControlPlaneScalingConfigUpdate', 'UpdatedTier'],
] as const;

async function updateConfig(cluster: Cluster, input: UpdateClusterConfigRequest): Promise<object> {
  const { description } = cluster;
  const changes: Change[] = PLAIN_SETTINGS.filter(([field]) => input[field] !== undefined).map(
    ([field, type, param]) => ({ type, params: { [param]: input[field] }, fields: { [field]: input[field] } }),
  );
  if (input.resourcesVpcConfig) changes.push(...(await vpcChanges(cluster, input.resourcesVpcConfig)));
  if (input.accessConfig) changes.push(accessChange(cluster, input));
  if (input.computeConfig || input.storageConfig || input.kubernetesNetworkConfig) {
    changes.push(autoModeChange(cluster, input));
  }
  if (input.logging) {
    const logging = mergeLogging(description.logging, input.logging);
    changes.push({ type: 'LoggingUpdate', params: { ClusterLogging: input.logging }, fields: { logging } });
  }
  const [change] = changes;
  check(change, 'The type for cluster update was not provided.');
  check(changes.length === 1, 'Only one type of update can be allowed.');
  Object.assign(description, change.fields);
  if (input.accessConfig?.authenticationMode === 'API_AND_CONFIG_MAP') bootstrapEntries(cluster);
  await syncNodes(cluster);
  return instantUpdate(cluster.updates, change.type, change.params);
}

function updateVersion(cluster: Cluster, { version = '' }: UpdateClusterVersionRequest): object {
  const from = cluster.description.version;
  const rollback = version === cluster.previousVersion;
  check(SUPPORTED_VERSIONS.includes(version), `unsupported Kubernetes version ${version}`);
  check(
    rollback || minorOf(version) === minorOf(from) + 1,
    `Unsupported Kubernetes minor version update from ${from} to ${version}`,
  );
  for (const { name, description, current } of cluster.groups.values()) {
    if (description.status === 'UPDATING') throw inUse(`Nodegroup ${name} has an update in progress.`);
    const behind = minorOf(version) - minorOf(current.version);
    if (current.image && (behind < 0 || behind > 3)) {
      throw invalidRequest(`Nodegroup ${name} runs ${current.version}, which cannot serve a cluster at ${version}.`);
    }
  }
  cluster.previousVersion = rollback ? undefined : from;
  cluster.description.version = version;
  return instantUpdate(cluster.updates, rollback ? 'VersionRollback' : 'VersionUpdate', { Version: version });
}

function associateEncryption(cluster: Cluster, { encryptionConfig }: AssociateEncryptionConfigRequest): object {
  checkEncryption(encryptionConfig);
  if (cluster.description.encryptionConfig) throw invalidRequest('The cluster already has an encryption key.');
  cluster.description.encryptionConfig = encryptionConfig;
  return instantUpdate(cluster.updates, 'AssociateEncryptionConfig', { EncryptionConfig: encryptionConfig });
}

export const clusterConfigOperations: Operations = {
  UpdateClusterConfig: onCluster('POST', '/update-config', updateConfig),
  UpdateClusterVersion: onCluster('POST', '/updates', updateVersion),
  AssociateEncryptionConfig: onCluster('POST', '/encryption-config/associate', associateEncryption),
};
