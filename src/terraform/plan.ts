export type Action = 'create' | 'update' | 'replace' | 'delete' | 'move' | 'import' | 'forget';

export interface ResourceChange {
  address: string;
  action: Action;
  movedFrom?: string;
  /** The engine's reason for a replacement, such as `tainted`. */
  reason?: string;
}

export function destroys({ action }: Pick<ResourceChange, 'action'>): boolean {
  return action === 'replace' || action === 'delete';
}
