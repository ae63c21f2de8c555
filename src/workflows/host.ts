import type { Report } from '../impact/report.ts';

export type Event =
  | { type: 'progress'; source: 'eksmith' | 'engine' | 'settle'; message: string }
  /** The plan that is about to be applied. */
  | { type: 'plan'; report: Report };

/** How a workflow reaches its user. The library never touches the terminal. */
export interface Host {
  notify?(event: Event): void;
  /** Without it, whatever needs consent is refused unless `yes` is set. */
  ask?(question: string): Promise<boolean>;
}

export interface Options {
  /** The eksmith file, or its folder. Default: the current folder. */
  config?: string;
  host?: Host;
}

export function progress(
  { host }: Pick<Options, 'host'>,
  message: string,
  source: 'eksmith' | 'engine' | 'settle' = 'eksmith',
): void {
  host?.notify?.({ type: 'progress', source, message });
}
