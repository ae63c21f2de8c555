import type { EC2, Image } from '@aws-sdk/client-ec2';
import type { ImageCatalogue } from '../images.ts';
import type { Fields } from '../listing.ts';
import { ACCOUNT, AwsError } from '../protocol.ts';
import { type Operations, PASS } from '../query.ts';
import { listing } from './rules.ts';

const EKS_IMAGE_OWNER = '602401143452';

const FIELDS: Fields<Image> = {
  name: (image) => image.Name,
  architecture: (image) => image.Architecture,
  state: (image) => image.State,
  'image-id': (image) => image.ImageId,
  'owner-id': (image) => image.OwnerId,
  'owner-alias': (image) => image.ImageOwnerAlias,
  'root-device-type': (image) => image.RootDeviceType,
  'virtualization-type': (image) => image.VirtualizationType,
};

function describeImage(images: ImageCatalogue, id: string): Image {
  if (!images.exists(id)) throw new AwsError('InvalidAMIID.NotFound', `The image id '[${id}]' does not exist`);
  const stock = images.byId(id);
  const RootDeviceName = stock?.rootDevice ?? '/dev/xvda';
  const devices = stock?.family === 'bottlerocket' ? [RootDeviceName, '/dev/xvdb'] : [RootDeviceName];
  return {
    ImageId: id,
    Name: stock?.name ?? `custom-${id}`,
    Architecture: stock?.architecture ?? 'x86_64',
    Platform: stock?.family === 'windows' ? 'Windows' : undefined,
    CreationDate: (stock?.created ?? new Date(0)).toISOString(),
    OwnerId: stock ? EKS_IMAGE_OWNER : ACCOUNT,
    ImageOwnerAlias: stock && 'amazon',
    Public: stock !== undefined,
    State: 'available',
    ImageType: 'machine',
    VirtualizationType: 'hvm',
    RootDeviceType: 'ebs',
    RootDeviceName,
    BlockDeviceMappings: devices.map((DeviceName) => ({ DeviceName, Ebs: { DeleteOnTermination: true } })),
  };
}

export function imageOperations(images: ImageCatalogue): Operations<EC2> {
  return {
    DescribeImages({ ImageIds, Filters = [] }) {
      if (!ImageIds && !Filters.every(({ Name = '' }) => Name in FIELDS)) return PASS;
      const ids =
        ImageIds ?? Filters.find(({ Name }) => Name === 'image-id')?.Values?.filter((id) => images.exists(id));
      const candidates = (ids ?? images.all().map((image) => image.id)).map((id) => describeImage(images, id));
      const Images = listing.filter(candidates, Filters, FIELDS);
      // A search that finds no image for EKS may be after one of moto's.
      return ids || Images.length > 0 ? { Images } : PASS;
    },
  };
}
