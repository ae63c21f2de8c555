// Writes docs/reference.md. With --provider, it first rewrites the provider's attributes from the pinned provider.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { createEnvironment } from '../sandbox/environment.ts';
import { installTools } from '../sandbox/install.ts';
import { providerModule } from './provider-schema.ts';

const { values } = parseArgs({ options: { provider: { type: 'boolean' } } });

if (values.provider) {
  const folder = mkdtempSync(join(tmpdir(), 'eksmith-generate-'));
  try {
    // Reading a schema calls no API, so nothing needs to listen at the endpoint.
    const env = await createEnvironment(await installTools(), folder, 'http://127.0.0.1:0');
    const text = providerModule({ ...process.env, ...env });
    writeFileSync(new URL('../src/spec/provider.generated.ts', import.meta.url), text);
  } finally {
    rmSync(folder, { recursive: true });
  }
}

// Loaded only now, as it reads the file above.
const { referencePage } = await import('./reference.ts');
writeFileSync(new URL('../docs/reference.md', import.meta.url), referencePage());
