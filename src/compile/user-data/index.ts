// User data is public: a release that changes one byte of it replaces people's nodes.
import type { ImageFamily } from '../../spec/images.ts';
import type { Group } from '../../spec/resolve.ts';
import type { Text } from '../../terraform/expression.ts';
import { al2023UserData } from './al2023.ts';
import { bottlerocketUserData } from './bottlerocket.ts';
import { type Join, joinsByItself } from './node.ts';

const WRITERS: Record<ImageFamily, (group: Group, join: Join | undefined) => Text | undefined> = {
  al2023: al2023UserData,
  bottlerocket: bottlerocketUserData,
};

export function userData(group: Group, join: Join): Text | undefined {
  return WRITERS[group.image.family](group, joinsByItself(group) ? join : undefined);
}
