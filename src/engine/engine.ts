import { existsSync, statSync } from 'node:fs';
import { createRequire } from 'node:module';
import { delimiter, dirname, join, resolve } from 'node:path';
import { EksmithError } from '../errors.ts';
import type { ResourceChange } from '../terraform/plan.ts';
import { readState, type State } from '../terraform/state.ts';
import { changeOf, describeDiagnostic, type Message, readMessage } from './messages.ts';
import { type Interrupts, run } from './process.ts';

export interface EngineOptions extends Interrupts {
  /** The program to run. Default: EKSMITH_ENGINE, else `tofu`, else `terraform`. */
  engine?: string;
  /** `name=value` pairs and files, for variables of your own Terraform. */
  var?: string[];
  varFile?: string[];
}

export interface SavedPlan {
  file: string;
  changes: ResourceChange[];
  /** Resources that were changed outside Terraform. */
  drift: ResourceChange[];
  outputsChange: boolean;
}

/** What the engine or one of our steps is doing. */
export type Progress = (message: string, source: 'engine' | 'settle') => void;

const ASKS_FOR_INIT = /\b(tofu|terraform)\s+init\b/;
const REPORTED = ['apply_start', 'apply_progress', 'apply_complete'];

/** The command that runs this copy of eksmith. */
export function ownCommand(): [node: string, cli: string] {
  return [
    process.execPath,
    join(dirname(createRequire(import.meta.url).resolve('eksmith/package.json')), 'dist/cli.js'),
  ];
}

function findProgram(chosen: string | undefined): string {
  const folders = chosen?.includes('/') ? ['.'] : (process.env.PATH ?? '').split(delimiter);
  const candidates = (chosen ? [chosen] : ['tofu', 'terraform']).flatMap((name) =>
    folders.map((folder) => resolve(folder, name)),
  );
  const found = candidates.find((path) => existsSync(path) && statSync(path).isFile());
  if (found) return found;
  const problem = chosen ? `The engine ${chosen} was not found.` : 'Neither tofu nor terraform is on PATH.';
  const remedy = 'Install OpenTofu (https://opentofu.org/docs/intro/install/) or Terraform, or name one with --engine.';
  throw new EksmithError('engine-missing', `${problem} ${remedy}`);
}

/** OpenTofu or Terraform, in one folder. It runs `init` only when that is needed. */
export class Engine {
  readonly #program: string;
  readonly #folder: string;
  readonly #options: EngineOptions;
  readonly #progress: Progress;
  #initialising: Promise<unknown> | undefined;

  constructor(folder: string, options: EngineOptions, progress: Progress) {
    this.#program = findProgram(options.engine ?? (process.env.EKSMITH_ENGINE || undefined));
    this.#folder = folder;
    this.#options = options;
    this.#progress = progress;
  }

  async plan(file: string, flags: string[] = []): Promise<SavedPlan> {
    const variables = [
      ...(this.#options.varFile ?? []).map((path) => `-var-file=${resolve(path)}`),
      ...(this.#options.var ?? []).map((pair) => `-var=${pair}`),
    ];
    const messages = await this.#initialised(() =>
      this.#stream(['plan', '-json', '-input=false', `-out=${file}`, ...variables, ...flags]),
    );
    const ofType = (type: string): Message[] => messages.filter((message) => message.type === type);
    return {
      file,
      changes: ofType('planned_change').flatMap(changeOf),
      drift: ofType('resource_drift').flatMap(changeOf),
      outputsChange: ofType('outputs').some(({ outputs = {} }) =>
        Object.values(outputs).some(({ action }) => action !== 'noop'),
      ),
    };
  }

  async apply({ file }: SavedPlan): Promise<void> {
    await this.#stream(['apply', '-json', '-input=false', file], ({ type = '', hook, '@message': message }) => {
      if (type === 'provision_progress' && !hook?.output?.startsWith('local-exec: Executing')) {
        this.#progress(hook?.output ?? '', 'settle');
      } else if (REPORTED.includes(type) && !hook?.resource?.addr.startsWith('terraform_data.eksmith_')) {
        this.#progress(message, 'engine');
      }
    });
  }

  show({ file }: SavedPlan, format: '-json' | '-no-color'): Promise<string> {
    return this.#output(['show', format, file]);
  }

  providerSchema(): Promise<string> {
    return this.#initialised(() => this.#output(['providers', 'schema', '-json']));
  }

  /** Takes no lock. */
  state(): Promise<State> {
    return this.#initialised(() => this.stateAsIs());
  }

  /** Fails where `state` would run `init`. */
  async stateAsIs(): Promise<State> {
    return readState(await this.#output(['state', 'pull', '-no-color']));
  }

  init(...flags: string[]): Promise<unknown> {
    this.#progress('Installing providers', 'engine');
    this.#initialising = this.#output(['init', '-input=false', '-no-color', ...flags]);
    return this.#initialising;
  }

  async #initialised<Result>(work: () => Promise<Result>): Promise<Result> {
    if (!this.#initialising && !existsSync(resolve(this.#folder, process.env.TF_DATA_DIR ?? '.terraform'))) this.init();
    const already = await this.#initialising;
    try {
      return await work();
    } catch (error) {
      if (already !== undefined || !ASKS_FOR_INIT.test((error as Error).message)) throw error;
      await (this.#initialising ?? this.init());
      return work();
    }
  }

  async #stream(args: string[], onMessage?: (message: Message) => void): Promise<Message[]> {
    const messages: Message[] = [];
    const errors: string[] = [];
    const onLine = (line: string): void => {
      const message = readMessage(line);
      messages.push(message);
      if (message.diagnostic?.severity === 'error') errors.push(describeDiagnostic(message.diagnostic));
      onMessage?.(message);
    };
    await this.#output(args, onLine, errors);
    return messages;
  }

  async #output(args: string[], onLine?: (line: string) => void, errors: string[] = []): Promise<string> {
    const { signal, forceSignal } = this.#options;
    if (signal?.aborted) throw new EksmithError('interrupted', 'Interrupted.');
    const [EKSMITH_NODE, EKSMITH_CLI] = ownCommand();
    // Fewer collections make the engine and its provider start sooner.
    const env = { GOGC: '300', ...process.env, TF_IN_AUTOMATION: '1', EKSMITH_NODE, EKSMITH_CLI };
    const { ok, stdout, stderr } = await run(this.#program, args, {
      cwd: this.#folder,
      env,
      signal,
      forceSignal,
      onLine,
    });
    if (ok) return stdout;
    if (signal?.aborted) throw new EksmithError('interrupted', 'Interrupted. Run the command again to go on.');
    const message = [...new Set(errors), stderr.trim()].filter(Boolean).join('\n\n');
    throw new EksmithError('engine-failed', message || `${this.#program} ${args[0]} was killed.`);
  }
}
