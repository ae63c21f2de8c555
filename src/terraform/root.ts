import { isObject, ref, type Text } from './expression.ts';

/** The settings of an AWS provider that decide whose identity it uses. */
export interface Identity<T = string> {
  profile?: T;
  /** Assumed in turn. */
  roles?: { arn: T; externalId?: T; sessionName?: T }[];
  accessKeyId?: T;
  secretAccessKey?: T;
  sessionToken?: T;
}

/** What the user's own Terraform files declare, so that eksmith doesn't declare it again. */
export interface Root {
  /** Set when they configure the default AWS provider. */
  provider?: Identity<Text>;
  requiredProviders: boolean;
  backend: boolean;
  outputs: string[];
}

type Block = Record<string, unknown>;

/** In Terraform's JSON form, a block is an object or a list of them. */
export function blocksOf(parents: Block[], name: string): Block[] {
  return parents.flatMap((parent) => parent[name] ?? []).filter(isObject);
}

/** A string of the JSON form, which is a template. */
function fromTemplate(template: unknown): Text | undefined {
  if (typeof template !== 'string') return undefined;
  return /[$%]\{/.test(template) ? ref(`"${template}"`) : template;
}

/** A key that is written out stays in the user's file. Only an expression that leads to one is passed on. */
function secret(template: unknown): Text | undefined {
  const value = fromTemplate(template);
  return typeof value === 'string' ? undefined : value;
}

function identityOf(provider: Block): Identity<Text> {
  const roles = blocksOf([provider], 'assume_role').flatMap((role) => {
    const arn = fromTemplate(role.role_arn);
    return arn
      ? [{ arn, externalId: fromTemplate(role.external_id), sessionName: fromTemplate(role.session_name) }]
      : [];
  });
  return {
    profile: fromTemplate(provider.profile),
    roles,
    accessKeyId: secret(provider.access_key),
    secretAccessKey: secret(provider.secret_key),
    sessionToken: secret(provider.token),
  };
}

/** `files` are in Terraform's JSON form. */
export function summariseRoot(files: Block[]): Root {
  const settings = blocksOf(files, 'terraform');
  const providers = blocksOf(blocksOf(files, 'provider'), 'aws').filter(({ alias }) => !alias);
  return {
    provider: providers.length > 0 ? identityOf(Object.assign({}, ...providers)) : undefined,
    requiredProviders: blocksOf(settings, 'required_providers').length > 0,
    backend: settings.some((block) => block.backend || block.cloud),
    outputs: blocksOf(files, 'output').flatMap(Object.keys),
  };
}

export interface TerraformFile {
  name: string;
  text: string;
  /** The file in Terraform's JSON form, with expressions unevaluated. */
  body: Record<string, unknown>;
}
