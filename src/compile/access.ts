import type { Context } from './context.ts';

export function addAccess(_context: Context): void {}
