// Small schemas that several parts of the file share. A check's message is the remedy that the user reads.
import ipaddr from 'ipaddr.js';
import * as z from 'zod';
import type { Ref, Value } from '../terraform/expression.ts';

export const reference = z
  .strictObject({
    $ref: z
      .string()
      .regex(/^[^\n]*\S[^\n]*$/, 'Write a Terraform expression on one line, such as module.vpc.vpc_id.')
      .regex(/^(?!\s*\$\{)/, 'Write the expression without ${ and }.')
      .regex(/^(?!.*terraform_data\.eksmith_)/, "Nothing may refer to eksmith's own steps; use local.eksmith."),
  })
  .meta({ id: 'Ref', description: 'A value from the Terraform around the file.' });

export function orRef<T extends z.ZodType>(schema: T): z.ZodUnion<[T, typeof reference]> {
  return z.union([schema, reference]);
}

/** A list whose items may be references, or a reference to a whole list. */
export function listOrRef<T extends z.ZodType>(
  item: T,
  min = 0,
): z.ZodType<(z.infer<T> | Ref)[] | Ref, (z.infer<T> | Ref)[] | Ref> {
  return orRef(z.array(orRef(item)).min(min, `List at least ${min}.`)) as never;
}

export function awsId(prefix: string): z.ZodString {
  const remedy = `Write an id such as ${prefix}-0123456789abcdef0, or { $ref: ... } for a Terraform value.`;
  return z.string().regex(new RegExp(`^${prefix}-[0-9a-z]+$`), remedy);
}

export const arn = z
  .string()
  .regex(
    /^arn:aws[a-z-]*:[a-z0-9-]+:[a-z0-9-]*:[a-z0-9]*:\S+$/,
    'Write a full ARN, or { $ref: ... } for a Terraform value.',
  );

/** An IAM policy: its ARN, or the name of one of AWS's. */
export const policy = orRef(
  z
    .string()
    .regex(
      /^(arn:aws[a-z-]*:iam::\w+:policy\/)?[\w+=,.@/-]+$/,
      "Write a policy's ARN, or the name of one of AWS's, such as AmazonSSMManagedInstanceCore.",
    ),
);

export function whole(min: number, max: number): z.ZodNumber {
  const remedy = `Use a whole number from ${min} to ${max}.`;
  return z.int(remedy).min(min, remedy).max(max, remedy);
}

export const kubernetesVersion = z.string().regex(/^1\.[1-9]\d$/, 'Write a Kubernetes minor version, such as "1.35".');

export function minorOf(version: string): number {
  return Number(version.split('.')[1]);
}

/** The key of an entry that becomes Terraform resources of its own. */
export const entryKey = z
  .string()
  .regex(
    /^[A-Za-z0-9]([\w-]{0,61}[A-Za-z0-9])?$/,
    'Use at most 63 letters, digits, - and _, with a letter or digit at each end.',
  );

export const zone = z
  .string()
  .regex(/^[a-z]{2,4}(-[a-z]+)+-\d+[a-g]$/, 'Write an Availability Zone, such as us-east-1a.');

export const cidr = z
  .string()
  .refine(
    (text) =>
      ipaddr.IPv4.isValidCIDRFourPartDecimal(text) && text.startsWith(`${ipaddr.IPv4.networkAddressFromCIDR(text)}/`),
    'Write an IPv4 range that starts at its first address, such as 10.0.0.0/16.',
  );

export function prefixLength(range: string): number {
  return Number(range.split('/')[1]);
}

const UNIT_MS = { h: 3_600_000, m: 60_000, s: 1000 };

export const duration = z
  .string()
  .regex(/^(?=.)(\d{1,2}h)?(\d{1,4}m)?(\d{1,5}s)?$/, 'Write a duration, such as 90s, 15m or 1h30m.');

export function milliseconds(text: string): number {
  const parts = [...text.matchAll(/(\d+)([hms])/g)];
  return parts.reduce((sum, [, count, unit]) => sum + Number(count) * UNIT_MS[unit as keyof typeof UNIT_MS], 0);
}

/** A count, or a share of some total. */
export const amount = z.union([
  whole(0, 100),
  z.string().regex(/^([1-9]\d?|100)%$/, 'Write a count, or a share such as 25%.'),
]);
export type Amount = z.infer<typeof amount>;

/** Shares round up, as they do in a disruption budget. */
export function countOf(value: Amount, total: number): number {
  return typeof value === 'number' ? value : Math.ceil((Number.parseInt(value, 10) * total) / 100);
}

const TAG_TEXT = /^[\p{L}\p{Z}\p{N}_.:/=+@-]*$/u;
const TAG_REMEDY = 'IAM and EKS take only letters, digits, spaces and _ . : / = + - @ in a tag.';

/** Accents are composed first, as Terraform would compose them. */
export const tags = z.record(
  z
    .string()
    .normalize()
    .min(1, 'Give the tag a key.')
    .max(127, 'Keep a tag key to 127 characters.')
    .regex(TAG_TEXT, TAG_REMEDY)
    .regex(/^(?!aws:|eks:|eksmith:)/i, 'Choose another key: aws:, eks: and eksmith: are reserved.'),
  orRef(
    z
      .string()
      .normalize()
      .max(256, 'Keep a tag value to 256 characters.')
      .regex(TAG_TEXT, TAG_REMEDY)
      .regex(/^(?!aws:)/i, 'Choose another value: aws: is reserved.'),
  ),
);

/** Free-form data, such as an add-on's configuration. */
export const data = z.record(z.string(), z.json()) as z.ZodType as z.ZodType<
  Record<string, Value>,
  Record<string, Value>
>;
