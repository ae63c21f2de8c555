// User data is public: a release that changes one byte of it replaces people's nodes.
import type { Group } from '../../spec/resolve.ts';
import type { Text } from '../../terraform/expression.ts';
import { al2023UserData } from './al2023.ts';
import { bottlerocketUserData } from './bottlerocket.ts';
import { type Join, joinsByItself } from './node.ts';
import { windowsUserData } from './windows.ts';

export function userData(group: Group, join: Join): Text | undefined {
  const { family } = group.image;
  // An AL2 group is held on the template that it came with, so no node boots from ours.
  if (family === 'al2') return undefined;
  const write =
    family === 'al2023' ? al2023UserData : family === 'bottlerocket' ? bottlerocketUserData : windowsUserData;
  return write(group, joinsByItself(group) ? join : undefined);
}
