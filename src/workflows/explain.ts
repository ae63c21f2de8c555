import { createReadStream } from 'node:fs';
import { EksmithError, messageOf } from '../errors.ts';
import { explainPlan } from '../impact/explain.ts';
import type { Report } from '../impact/report.ts';
import { decodeText, isMissing } from '../project/text.ts';
import { readPlan, refuseSavedPlan } from '../terraform/plan-json.ts';

const MAX_MEGABYTES = 500;

/** Says what any Terraform plan does to EKS nodes. `file` holds the output of `show -json`; `-` is standard input. */
export async function explain(file: string): Promise<Report> {
  const name = file === '-' ? 'Standard input' : file;
  const bytes = await readBytes(file === '-' ? process.stdin : createReadStream(file), name);
  refuseSavedPlan(bytes);
  return explainPlan(readPlan(decodeText(bytes, name)));
}

async function readBytes(source: AsyncIterable<Buffer>, name: string): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    for await (const chunk of source) {
      size += chunk.length;
      if (size > MAX_MEGABYTES * 2 ** 20) throw new Error(`it is larger than the limit of ${MAX_MEGABYTES} MB.`);
      chunks.push(chunk);
    }
  } catch (cause) {
    const message = isMissing(cause) ? `There is no file ${name}.` : `Can't read ${name}: ${messageOf(cause)}`;
    throw new EksmithError('invalid-input', message, { cause });
  }
  return Buffer.concat(chunks);
}
