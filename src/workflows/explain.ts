import { EksmithError } from '../errors.ts';
import { explainPlan } from '../impact/explain.ts';
import type { Report } from '../impact/report.ts';
import { readText } from '../project/text.ts';
import { readPlan } from '../terraform/plan-json.ts';

/** Says what any Terraform plan does to EKS nodes. `file` holds the output of `show -json`. */
export async function explain(file: string): Promise<Report> {
  const text = await readText(file, 500);
  if (text === undefined) throw new EksmithError('invalid-input', `There is no file ${file}.`);
  return explainPlan(readPlan(text));
}
