import { spawnSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { env } from '../support/account.ts';
import { blocksOf } from '../support/manual.ts';

function actionlint(input: string) {
  const { status, stdout } = spawnSync('actionlint', ['-'], {
    input,
    env: { ...process.env, ...env },
    encoding: 'utf8',
  });
  return { status, stdout };
}

test('the pull request workflow passes actionlint, which would catch untrusted text in a script', () => {
  const [{ code }] = blocksOf('docs/ci.md', 'yaml');
  expect(actionlint(code)).toEqual({ status: 0, stdout: '' });
  const unsafe = code.replace('"$NUMBER"', `"\${{ github.event.pull_request.title }}"`);
  expect(actionlint(unsafe).stdout).toContain('potentially untrusted');
});
