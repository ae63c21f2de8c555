import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import fc from 'fast-check';
import { expect, inject, test } from 'vitest';
import { call, concat, jsonText, ref, stableJson, toHcl, toJson } from '../../src/terraform/expression.ts';
import { writeFolder } from '../support/cluster.ts';

const PIECES = [
  ...'$$%%{{}~"\\\n\r\t\0 aé😀<\u2028',
  '${',
  '%{',
  '$${',
  '%%{',
  '//',
  '\\u0024',
  '${var.a}',
  '%{ if a }',
];
const text = fc.string({ unit: fc.constantFrom(...PIECES), maxLength: 6 });
const TEXTS = [...new Set([...PIECES, ...fc.sample(text, { seed: 2, numRuns: 2000 })])];

/** Each way of writing a text, and what the engine should make of it. */
const FORMS = {
  json: [(text) => ({ [text]: text }), (text) => ({ [text]: text })],
  native: [(text) => ref(toHcl({ [text]: text })), (text) => ({ [text]: text })],
  joined: [(text) => concat(text, call('lower', 'X'), text, text), (text) => `${text}x${text}${text}`],
  encoded: [(text) => call('jsondecode', jsonText([text, call('lower', 'X')])), (text) => [text, 'x']],
  stable: [(text) => call('jsondecode', stableJson(text)), (text) => text],
};

test.each(['tofu', 'terraform'])('text stays text in %s, as a value and as a key', async (engine) => {
  const output = Object.fromEntries(
    Object.entries(FORMS).map(([name, [write]]) => [name, { value: TEXTS.map(write) }]),
  );
  const cwd = writeFolder({ 'main.tf.json': JSON.stringify(toJson({ output })) });
  const env = { ...process.env, ...inject('sandboxEnv') };
  await promisify(execFile)(engine, ['apply', '-auto-approve', '-no-color'], { cwd, env, maxBuffer: 2 ** 26 });
  const { outputs } = JSON.parse(readFileSync(join(cwd, 'terraform.tfstate'), 'utf8'));
  for (const [name, [, read]] of Object.entries(FORMS)) {
    const wrong = TEXTS.filter((text, index) => stableJson(outputs[name].value[index]) !== stableJson(read(text)));
    expect.soft(wrong, name).toEqual([]);
  }
});
