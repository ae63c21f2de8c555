import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { referencePage } from '../../scripts/reference.ts';

/** The formatter pads tables. */
const unpadded = (text) => text.replace(/ *\| */g, '|').replace(/-{3,}/g, '---');

test('docs/reference.md is current; `npm run generate` writes it', () => {
  const page = readFileSync(new URL('../../docs/reference.md', import.meta.url), 'utf8');
  expect(unpadded(page)).toBe(unpadded(referencePage()));
});

test('every field has a description', () => {
  expect(referencePage().match(/^.*\| {2}\|$/gm)).toBeNull();
});
