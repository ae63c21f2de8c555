import type { ClusterVersionInformation, DescribeClusterVersionsRequest } from '@aws-sdk/client-eks';
import { type Operations, page } from './operations.ts';

/** The calendar stands still in January 2027, so that tests give the same result on any day. */
const CALENDAR = [
  ['1.37', 'STANDARD_SUPPORT', '2026-10-01', '2027-11-30', '2028-11-30'],
  ['1.36', 'STANDARD_SUPPORT', '2026-06-02', '2027-08-02', '2028-08-02'],
  ['1.35', 'STANDARD_SUPPORT', '2026-01-27', '2027-03-27', '2028-03-27'],
  ['1.34', 'EXTENDED_SUPPORT', '2025-10-02', '2026-12-02', '2027-12-02'],
  ['1.33', 'EXTENDED_SUPPORT', '2025-05-29', '2026-07-29', '2027-07-29'],
  ['1.32', 'EXTENDED_SUPPORT', '2025-01-23', '2026-03-23', '2027-03-23'],
  ['1.31', 'UNSUPPORTED', '2024-09-26', '2025-11-26', '2026-11-26'],
] as const;

export const DEFAULT_VERSION = '1.36';
export const PLATFORM_VERSION = 'eks.1';
export const SUPPORTED_VERSIONS: string[] = CALENDAR.filter((row) => row[1] !== 'UNSUPPORTED').map((row) => row[0]);

export function minorOf(version: string): number {
  return Number(version.split('.')[1]);
}

const VERSIONS: ClusterVersionInformation[] = CALENDAR.map(([version, status, released, standard, extended]) => ({
  clusterVersion: version,
  clusterType: 'eks',
  defaultPlatformVersion: PLATFORM_VERSION,
  defaultVersion: version === DEFAULT_VERSION,
  releaseDate: new Date(released),
  endOfStandardSupportDate: new Date(standard),
  endOfExtendedSupportDate: new Date(extended),
  versionStatus: status,
  kubernetesPatchVersion: `${version}.5`,
}));

function describeClusterVersions(input: DescribeClusterVersionsRequest): object {
  const versions = VERSIONS.filter(
    ({ clusterVersion = '', defaultVersion, versionStatus }) =>
      (!input.defaultOnly || defaultVersion) &&
      (input.clusterVersions?.includes(clusterVersion) ?? true) &&
      (input.versionStatus
        ? input.versionStatus === versionStatus
        : input.includeAll || versionStatus !== 'UNSUPPORTED'),
  );
  return page('clusterVersions', versions, input);
}

export const versionOperations: Operations = {
  DescribeClusterVersions: { route: 'GET /cluster-versions', run: describeClusterVersions },
};
