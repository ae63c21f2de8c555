import type { AddonInfo, DescribeAddonConfigurationRequest, DescribeAddonVersionsRequest } from '@aws-sdk/client-eks';
import { found } from './errors.ts';
import { type Operations, page } from './operations.ts';
import { minorOf, SUPPORTED_VERSIONS } from './versions.ts';

export interface Product {
  type: string;
  namespace: string;
  /** Whether it runs a Deployment, and so needs a node to be healthy. */
  deployment: boolean;
  /** Newest first. The second is the default, as the default is seldom the newest on AWS. */
  versionsFor(minor: number): string[];
}

/** A window of three releases that slides by one with each Kubernetes version, so an upgrade moves the default. */
function sliding(major: number, minorAt132: number): (minor: number) => string[] {
  return (minor) => [2, 1, 0].map((ahead) => `v${major}.${minorAt132 + minor - 32 + ahead}.0-eksbuild.1`);
}

function product(type: string, deployment: boolean, versionsFor: Product['versionsFor']): Product {
  return { type, namespace: 'kube-system', deployment, versionsFor };
}

/** kube-proxy may trail the control plane by three minor versions. */
function kubeProxyVersions(minor: number): string[] {
  return [0, 1, 2, 3].flatMap((behind) =>
    ['5-eksbuild.2', '3-eksbuild.2', '0-eksbuild.2'].map((build) => `v1.${minor - behind}.${build}`),
  );
}

export const CATALOG: Record<string, Product> = {
  'vpc-cni': product('networking', false, (minor) => [...sliding(1, 20)(minor), 'v1.19.2-eksbuild.1']),
  coredns: product('networking', true, (minor) => [...sliding(1, 12)(minor), 'v1.11.4-eksbuild.2']),
  'kube-proxy': product('networking', false, kubeProxyVersions),
  'eks-pod-identity-agent': product('security', false, sliding(1, 3)),
  'eks-node-monitoring-agent': product('observability', false, sliding(1, 2)),
  'aws-guardduty-agent': { ...product('security', false, sliding(1, 9)), namespace: 'amazon-guardduty' },
  'aws-ebs-csi-driver': product('storage', true, sliding(1, 50)),
  'aws-efs-csi-driver': product('storage', true, sliding(2, 1)),
  'aws-mountpoint-s3-csi-driver': product('storage', true, sliding(2, 0)),
  'snapshot-controller': product('storage', true, sliding(8, 2)),
  'metrics-server': product('observability', true, sliding(0, 7)),
  'kube-state-metrics': { ...product('observability', true, sliding(2, 14)), namespace: 'kube-state-metrics' },
  'amazon-cloudwatch-observability': {
    ...product('observability', true, sliding(4, 0)),
    namespace: 'amazon-cloudwatch',
  },
  'cert-manager': { ...product('security', true, sliding(1, 17)), namespace: 'cert-manager' },
  'external-dns': { ...product('networking', true, sliding(0, 16)), namespace: 'external-dns' },
};

export function defaultVersionOf(addon: Product, clusterVersion: string): string | undefined {
  return addon.versionsFor(minorOf(clusterVersion))[1];
}

function infoOf(addonName: string, addon: Product, clusterVersions: string[]): AddonInfo {
  const offered = (clusterVersion: string): string[] => addon.versionsFor(minorOf(clusterVersion));
  const versions = [...new Set(clusterVersions.flatMap(offered))];
  versions.sort((left, right) => right.localeCompare(left, 'en', { numeric: true }));
  const addonVersions = versions.map((addonVersion) => ({
    addonVersion,
    architecture: ['amd64', 'arm64'],
    compatibilities: clusterVersions
      .filter((clusterVersion) => offered(clusterVersion).includes(addonVersion))
      .map((clusterVersion) => ({
        clusterVersion,
        platformVersions: ['*'],
        defaultVersion: defaultVersionOf(addon, clusterVersion) === addonVersion,
      })),
    requiresConfiguration: false,
  }));
  return {
    addonName,
    type: addon.type,
    addonVersions,
    publisher: 'eks',
    owner: 'aws',
    defaultNamespace: addon.namespace,
  };
}

function describeVersions(input: DescribeAddonVersionsRequest): object {
  const clusterVersions = SUPPORTED_VERSIONS.filter((version) => version === (input.kubernetesVersion ?? version));
  const addons = Object.entries(CATALOG)
    .filter(([name, { type }]) => name === (input.addonName ?? name) && (input.types?.includes(type) ?? true))
    .map(([name, addon]) => infoOf(name, addon, clusterVersions));
  return page('addons', clusterVersions.length > 0 ? addons : [], input);
}

function describeConfiguration({ addonName = '', addonVersion }: DescribeAddonConfigurationRequest): object {
  found(CATALOG[addonName], `No addon: ${addonName} found.`);
  return { addonName, addonVersion, configurationSchema: JSON.stringify({ type: 'object' }) };
}

export const addonCatalogOperations: Operations = {
  DescribeAddonVersions: { route: 'GET /addons/supported-versions', run: describeVersions },
  DescribeAddonConfiguration: { route: 'GET /addons/configuration-schemas', run: describeConfiguration },
};
