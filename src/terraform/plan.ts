export type Action = 'create' | 'update' | 'replace' | 'delete' | 'move' | 'import' | 'forget';

export interface ResourceChange {
  address: string;
  action: Action;
  movedFrom?: string;
  /** The engine's reason for a replacement, such as `tainted`. */
  reason?: string;
}

export function destroys({ action }: { action: string }): boolean {
  return action === 'replace' || action === 'delete';
}

export function creates({ action }: { action: string }): boolean {
  return action === 'replace' || action === 'create';
}
