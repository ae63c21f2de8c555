import * as autoScalingSdk from '@aws-sdk/client-auto-scaling';
import * as ec2Sdk from '@aws-sdk/client-ec2';
import { groupOperations, groupTagOperations, memberOperations, refreshOperations } from './autoscaling/group-api.ts';
import { Groups } from './autoscaling/groups.ts';
import { Launcher } from './autoscaling/launcher.ts';
import { configurationOperations, settingOperations, trafficOperations } from './autoscaling/settings-api.ts';
import type { InstanceEvents, Region } from './context.ts';
import { Fleet } from './ec2/fleet.ts';
import { imageOperations } from './ec2/image-api.ts';
import { instanceOperations } from './ec2/instance-api.ts';
import { templateOperations, templateVersionOperations } from './ec2/launch-template-api.ts';
import { TemplateStore } from './ec2/launch-templates.ts';
import { tagOperations } from './ec2/tag-api.ts';
import type { Faults } from './faults.ts';
import { ImageCatalogue } from './images.ts';
import type { Moto } from './moto.ts';
import { AwsError, type AwsRequest, type AwsResponse } from './protocol.ts';
import { answerQuery } from './query.ts';
import { answerSsm } from './ssm.ts';

export interface ServedRegion extends Region {
  autoScaling: Groups;
  images: ImageCatalogue;
  /** Undefined for a request that is moto's. */
  answer(action: string, request: AwsRequest): Promise<AwsResponse | undefined>;
}

export function createRegion(name: string, moto: Moto, events: InstanceEvents, faults: Faults): ServedRegion {
  const { ec2, iam } = moto.clients(name);
  const images = new ImageCatalogue(name);
  const launchTemplates = new TemplateStore();
  const fleet = new Fleet(name, images, events);
  const launcher = new Launcher({ fleet, launchTemplates, ec2, iam });
  const groups = new Groups(name, { fleet, launcher, faults });

  const ec2Operations = {
    ...templateOperations(launchTemplates),
    ...templateVersionOperations(launchTemplates),
    ...instanceOperations(fleet, () => groups.reconcile()),
    ...tagOperations(fleet, launchTemplates, ec2),
    ...imageOperations(images),
  };
  const autoScalingOperations = {
    ...groupOperations(groups),
    ...memberOperations(groups),
    ...groupTagOperations(groups),
    ...refreshOperations(groups, launcher),
    ...configurationOperations(groups, launcher),
    ...trafficOperations(groups),
    ...settingOperations(groups),
  };

  async function answer(action: string, request: AwsRequest): Promise<AwsResponse | undefined> {
    if (request.service === 'ssm') return answerSsm(images, action, request);
    if (request.service === 'ec2') return answerQuery({ dialect: 'ec2', sdk: ec2Sdk }, ec2Operations, request);
    if (request.service !== 'autoscaling') return undefined;
    const response = await answerQuery({ dialect: 'query', sdk: autoScalingSdk }, autoScalingOperations, request);
    if (!response) throw new AwsError('InvalidAction', `The sandbox does not model Auto Scaling's ${action}`);
    return response;
  }

  return { name, autoScaling: groups, launchTemplates, images, ec2, iam, answer };
}
