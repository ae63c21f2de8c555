import { EksmithError } from '../errors.ts';

export type Path = (string | number)[];

/** Something wrong with the description of a cluster. */
export interface Problem {
  path: Path;
  message: string;
  remedy: string;
}

export interface Place {
  file: string;
  line: number;
}

export interface LocatedProblem extends Omit<Problem, 'path'>, Place {
  path: string;
}

export function formatPath(path: Path): string {
  const step = (key: string | number): string =>
    typeof key === 'number' || !/^[\w$-]+$/.test(key) ? `[${JSON.stringify(key)}]` : `.${key}`;
  return path.map(step).join('').replace(/^\./, '');
}

export class InvalidFileError extends EksmithError {
  readonly problems: LocatedProblem[];

  constructor(problems: LocatedProblem[]) {
    const lines = problems.map(
      ({ file, line, path, message, remedy }) =>
        `${file}:${line}: ${path && `${path}: `}${message}\n  ${remedy.replaceAll('\n', '\n  ')}`,
    );
    super('invalid-input', lines.join('\n'));
    this.problems = problems;
  }
}

/** Reports a problem at a path below the part of the file that a rule looks at. */
export type Report = (path: Path, message: string, remedy: string) => void;

export function below(report: Report, ...parent: Path): Report {
  return (path, message, remedy) => report([...parent, ...path], message, remedy);
}
