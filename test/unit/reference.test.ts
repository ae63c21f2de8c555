import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { referencePage } from '../../scripts/reference.ts';

test('docs/reference.md is current; `npm run generate` writes it', () => {
  expect(readFileSync(new URL('../../docs/reference.md', import.meta.url), 'utf8')).toBe(referencePage());
});

test('every field has a description', () => {
  expect(referencePage().match(/^.*\| {2}\|$/gm)).toBeNull();
});
