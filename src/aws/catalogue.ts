// What AWS offers in a region, for the lock to choose from.
import { DescribeAvailabilityZonesCommand } from '@aws-sdk/client-ec2';
import { paginateDescribeAddonVersions } from '@aws-sdk/client-eks';
import { GetParametersCommand } from '@aws-sdk/client-ssm';
import { FAMILIES, type ImageLine } from '../spec/images.ts';
import { collect } from './batches.ts';
import type { Session } from './session.ts';

/** EKS refuses a cluster subnet in these. */
const BARRED_ZONES = ['use1-az3', 'usw1-az2', 'cac1-az3'];

export class Catalogue {
  readonly #session: Session;

  constructor(session: Session) {
    this.#session = session;
  }

  /** The named release of a line of images, or its newest. */
  async image(line: ImageLine, release?: string): Promise<{ release: string; id: string } | undefined> {
    const names = FAMILIES[line.family].parameters(line, release);
    const { Parameters = [] } = await this.#session.ssm.send(new GetParametersCommand({ Names: Object.values(names) }));
    const read = (name: string): string | undefined => Parameters.find(({ Name }) => Name === name)?.Value;
    const [found, id] = [read(names.release), read(names.id)];
    return found && id ? { release: found, id } : undefined;
  }

  /** Newest first. */
  async addonVersions(addonName: string, kubernetesVersion: string): Promise<string[]> {
    const pages = paginateDescribeAddonVersions({ client: this.#session.eks }, { addonName, kubernetesVersion });
    const versions = await collect(pages, ({ addons }) => addons?.flatMap(({ addonVersions = [] }) => addonVersions));
    return versions
      .flatMap(({ addonVersion }) => addonVersion ?? [])
      .sort((a, b) => b.localeCompare(a, 'en', { numeric: true }));
  }

  /** The zones that can hold a cluster, without Local and Wavelength Zones. */
  async zones(): Promise<string[]> {
    const { AvailabilityZones = [] } = await this.#session.ec2.send(new DescribeAvailabilityZonesCommand({}));
    return AvailabilityZones.filter(
      ({ ZoneType, State, ZoneId = '' }) =>
        ZoneType === 'availability-zone' && State === 'available' && !BARRED_ZONES.includes(ZoneId),
    )
      .flatMap(({ ZoneName }) => ZoneName ?? [])
      .sort();
  }
}
