// The server's side of the Query protocols (form in, XML out), driven by the SDK's own schemas.
import { randomUUID } from 'node:crypto';
import { NormalizedSchema } from '@smithy/core/schema';
import { AwsError, type AwsRequest, type AwsResponse } from './protocol.ts';

type Reply<Output> = Partial<Omit<Output, '$metadata'>> | typeof PASS | undefined;

/** What a handler returns to leave the request to moto. */
export const PASS = Symbol('pass');

/** Handlers by operation name, typed from an SDK client. A handler with nothing to say returns nothing. */
export type Operations<Client> = {
  [Method in keyof Client & string as Capitalize<Method>]?: Client[Method] extends (
    input: infer Input,
    options: never,
    callback: (error: never, output?: infer Output) => void,
  ) => void
    ? // biome-ignore lint/suspicious/noConfusingVoidType: many operations have an empty reply
      (input: Input) => Reply<Output> | void | Promise<Reply<Output> | void>
    : never;
};

export interface QueryApi {
  dialect: 'ec2' | 'query';
  /** The SDK package, which exports each operation's schema as `Name$`. */
  sdk: object;
}

type Schema = Parameters<typeof NormalizedSchema.of>[0];
type OperationSchema = [kind: 9, namespace: string, name: string, traits: unknown, input: Schema, output: Schema];
type Form = string | Map<string, Form>;

/** Undefined if there is no handler for the request, or the handler passed. */
export async function answerQuery(
  { dialect, sdk }: QueryApi,
  operations: object,
  request: AwsRequest,
): Promise<AwsResponse | undefined> {
  const form = parseForm(request.body);
  const action = String(form.get('Action'));
  if (!Object.hasOwn(operations, action)) return undefined;
  const [, , , , inputSchema, outputSchema] = Reflect.get(sdk, `${action}$`) as OperationSchema;

  const input = decode(NormalizedSchema.of(inputSchema), form, dialect) as { DryRun?: boolean };
  if (input.DryRun) throw new AwsError('DryRunOperation', 'Request would have succeeded, but DryRun flag is set.', 412);
  const output = await Reflect.get(operations, action)(input);
  if (output === PASS) return undefined;

  const result = output ? encode(NormalizedSchema.of(outputSchema), output) : '';
  const content =
    dialect === 'ec2'
      ? element('requestId', randomUUID()) + result
      : element(`${action}Result`, result) + element('ResponseMetadata', element('RequestId', randomUUID()));
  return xmlResponse(element(`${action}Response`, content));
}

export function xmlResponse(body: string, status = 200): AwsResponse {
  return { status, headers: { 'content-type': 'text/xml' }, body };
}

export function element(name: string, content: string): string {
  return `<${name}>${content}</${name}>`;
}

export function escapeXml(text: string): string {
  return text.replace(/[&<>\r\n]/g, (character) => `&#${character.charCodeAt(0)};`);
}

function parseForm(body: string): Map<string, Form> {
  const root = new Map<string, Form>();
  for (const [key, value] of new URLSearchParams(body)) {
    const path = key.split('.');
    let parent = root;
    for (const step of path.slice(0, -1)) {
      const child = parent.get(step);
      const next = child instanceof Map ? child : new Map<string, Form>();
      parent.set(step, next);
      parent = next;
    }
    parent.set(path.at(-1) ?? key, value);
  }
  return root;
}

function decode(schema: NormalizedSchema, form: Form, dialect: QueryApi['dialect']): unknown {
  if (schema.isListSchema()) {
    const items = dialect === 'query' && form instanceof Map ? form.get('member') : form;
    if (!(items instanceof Map)) return [];
    return [...items]
      .sort(([a], [b]) => Number(a) - Number(b))
      .map(([, item]) => decode(schema.getValueSchema(), item, dialect));
  }
  if (form instanceof Map) {
    const members = [...schema.structIterator()].flatMap(([name, member]) => {
      const { ec2QueryName, xmlName = name } = member.getMergedTraits();
      const value = form.get(String(ec2QueryName ?? xmlName.charAt(0).toUpperCase() + xmlName.slice(1)));
      return value === undefined ? [] : [[name, decode(member, value, dialect)]];
    });
    return Object.fromEntries(members);
  }
  if (schema.isBooleanSchema()) return form === 'true';
  if (schema.isNumericSchema()) return Number(form);
  return schema.isTimestampSchema() ? new Date(form) : form;
}

function encode(schema: NormalizedSchema, value: unknown): string {
  if (value instanceof Date) return value.toISOString();
  if (Array.isArray(value)) {
    const item = schema.getValueSchema();
    return value.map((each) => element(item.getMergedTraits().xmlName ?? 'member', encode(item, each))).join('');
  }
  if (typeof value !== 'object' || value === null) return escapeXml(String(value));
  return [...schema.structIterator()]
    .filter(([name]) => Reflect.get(value, name) !== undefined)
    .map(([name, member]) =>
      element(member.getMergedTraits().xmlName ?? name, encode(member, Reflect.get(value, name))),
    )
    .join('');
}
