import type { LocatedProblem, Path } from '../spec/problems.ts';

/** One file of a description. With `extends` there are several. */
export interface Layer {
  file: string;
  data: unknown;
  /** Problems that leave the rest of the file readable. */
  problems: LocatedProblem[];
  /** The line of the deepest part of this path that the file has, and how many steps down that is. */
  find(path: Path): { line: number; depth: number };
}
