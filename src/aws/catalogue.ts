// What AWS offers in a region, for the lock to choose from.
import { DescribeAvailabilityZonesCommand, paginateDescribeImages } from '@aws-sdk/client-ec2';
import { paginateDescribeAddonVersions } from '@aws-sdk/client-eks';
import { GetParametersCommand } from '@aws-sdk/client-ssm';
import { FAMILIES, type ImageLine, type ImageSource } from '../spec/images.ts';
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
    const [found, id] = await this.#releaseAndId(FAMILIES[line.family].source(line, release), release);
    return found && id ? { release: found, id } : undefined;
  }

  async #releaseAndId(source: ImageSource, release?: string): Promise<(string | undefined)[]> {
    if ('imageName' in source) {
      // Anyone can publish an image under any name, so the owner matters.
      const query = {
        Owners: ['amazon'],
        Filters: [{ Name: 'name', Values: [source.imageName] }],
        IncludeDeprecated: true,
      };
      const images = await collect(paginateDescribeImages({ client: this.#session.ec2 }, query), (page) => page.Images);
      return [release, images.find(({ Name }) => Name === source.imageName)?.ImageId];
    }
    const { Parameters = [] } = await this.#session.ssm.send(
      new GetParametersCommand({ Names: Object.values(source) }),
    );
    const read = (name: string): string | undefined => Parameters.find(({ Name }) => Name === name)?.Value;
    if ('id' in source) return [read(source.release), read(source.id)];
    const summary = JSON.parse(read(source.summary) ?? '{}');
    return [summary.release_version, summary.image_id];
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
