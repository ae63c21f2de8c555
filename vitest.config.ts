import { defineConfig } from 'vitest/config';
import { NO_INSTALLER, toolsAvailable } from './sandbox/install.ts';

const MINUTE = 60_000;

const unit = { name: 'unit', include: ['test/unit/**/*.test.ts'], isolate: false, testTimeout: MINUTE / 2 };

const e2e = {
  name: 'e2e',
  include: ['test/e2e/**/*.test.ts'],
  globalSetup: ['test/support/global-setup.ts'],
  // The provider sleeps through much of an apply.
  maxWorkers: 3,
  sequence: { groupOrder: 1 },
  testTimeout: 10 * MINUTE,
  hookTimeout: 10 * MINUTE,
  expect: { poll: { timeout: MINUTE, interval: 100 } },
};

// In CI the tests stay in, and their setup fails with the same advice.
const inCi = ['true', '1'].includes(process.env.CI ?? '');
const skipE2e = !inCi && !process.env.EKSMITH_SANDBOX_ENV && !toolsAvailable();
if (skipE2e) process.once('exit', () => console.warn(`SKIPPED: the end-to-end tests in test/e2e. ${NO_INSTALLER}`));

export default defineConfig({
  test: {
    projects: [{ test: unit }, { test: skipE2e ? { ...e2e, include: [] } : e2e }],
    teardownTimeout: MINUTE,
  },
});
