import { expect, test } from 'vitest';
import { BASE, BASE_YAML, loadFiles, problemsIn } from '../support/cluster.ts';

test('lines that end in a lone CR read as the clean file does', async () => {
  expect(await loadFiles(BASE_YAML.replaceAll('\n', '\r'))).toEqual(await loadFiles(BASE_YAML));
});

test.each([
  ['eksmith.json', `// prod\n${JSON.stringify(BASE, null, 2)}`, 'Remove this comment'],
  ['eksmith.yaml', `\`\`\`yaml\n${BASE_YAML}\`\`\`\n`, 'Markdown'],
  ['eksmith.yaml', BASE_YAML.replace(' ', '\u00a0'), 'no-break space'],
])('a pasted slip in %s is named (%#)', async (name, text, remedy) => {
  expect(await problemsIn({ [name]: text })).toMatchObject([{ line: 1, remedy: expect.stringContaining(remedy) }]);
});

test.each([
  ['eksmith.yaml', BASE_YAML.replace('prod', 'null'), 'name'],
  ['eksmith.json', JSON.stringify({ ...BASE, tags: { team: null } }), 'tags.team'],
])('a null in %s does not become the text "null"', async (name, text, path) => {
  expect(await problemsIn({ [name]: text })).toMatchObject([{ path }]);
});

test('a file of too many values is refused before it is parsed', async () => {
  await expect(loadFiles(`a: [${'1,'.repeat(200_001)} "never closed`)).rejects.toThrow('more than 200000 values');
});
