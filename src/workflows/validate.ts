import type { Options } from './host.ts';
import { openProject } from './project.ts';

export interface Validated {
  file: string;
  name: string;
  groups: string[];
}

/** Checks a file, and throws an `InvalidFileError` with every problem that it has. */
export async function validate(options: Options = {}): Promise<Validated> {
  const { file, cluster } = await openProject(options);
  return { file, name: cluster.name, groups: cluster.groups.map(({ key }) => key) };
}
