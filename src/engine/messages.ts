// The engines' machine-readable stream, which `plan -json` and `apply -json` print.
import type { Action, ResourceChange } from '../terraform/plan.ts';

interface Diagnostic {
  severity: 'error' | 'warning';
  summary: string;
  detail?: string;
  address?: string;
  range?: { filename: string; start: { line: number } };
}

export interface Message {
  type?: string;
  '@message': string;
  diagnostic?: Diagnostic;
  change?: { resource: { addr: string }; previous_resource?: { addr: string }; action: string; reason?: string };
  hook?: { resource?: { addr: string }; output?: string };
  outputs?: Record<string, { action?: string }>;
}

/** Some lines, such as those about the state lock, are plain text even in the stream. */
export function readMessage(line: string): Message {
  return line.startsWith('{') ? JSON.parse(line) : { '@message': line };
}

const ACTIONS: Record<string, Action> = { remove: 'forget', noop: 'move' };

export function changeOf({ change }: Message): ResourceChange[] {
  if (!change || change.action === 'read') return [];
  const action = ACTIONS[change.action] ?? (change.action as Action);
  return [{ address: change.resource.addr, action, movedFrom: change.previous_resource?.addr, reason: change.reason }];
}

export function describeDiagnostic({ summary, detail = '', address, range }: Diagnostic): string {
  // A failed step of ours has said what is wrong, after the engine's copy of the command.
  const [, status, output] = /^Error running command .*?exit 1': (.*?)\. Output: (.*)/s.exec(detail) ?? [];
  if (status && address?.startsWith('terraform_data.eksmith_')) {
    return (
      /^eksmith: (.*)/ms.exec(output ?? '')?.[1]?.trim() ?? `${address} ended early (${status}). Apply again to go on.`
    );
  }
  const place = address ?? (range && `${range.filename}:${range.start.line}`);
  return [place ? `${place}: ${summary}` : summary, detail.trim()].filter(Boolean).join('\n');
}
