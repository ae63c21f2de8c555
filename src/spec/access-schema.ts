import * as z from 'zod';
import { arn, data, entryKey, orRef, policy } from './fields.ts';

function iamArn(kind: string, example: string): ReturnType<typeof orRef<z.ZodString>> {
  const remedy = `Write an ARN such as arn:aws:iam::111122223333:${example}, or { $ref: ... } for a Terraform value.`;
  return orRef(z.string().regex(new RegExp(`^arn:aws[a-z-]*:iam::\\d{12}:(${kind})$`), remedy));
}

const roleArn = iamArn('role/\\S+', 'role/NAME');
const policies = z.array(policy);
const text = z.string().min(1, 'Write some text, or leave the field out.');

const LABEL = '[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?';
const namespace = z.string().regex(new RegExp(`^${LABEL}$`), 'Use at most 63 lower-case letters, digits and -.');
const accountName = z
  .string()
  .regex(/^[a-z0-9]([a-z0-9.-]{0,251}[a-z0-9])?$/, 'Use at most 253 lower-case letters, digits, - and dots.');

const accessPolicy = z
  .string()
  .regex(
    /^(cluster-admin|admin|admin-view|edit|view|A[A-Za-z0-9]+Policy)$/,
    'Write cluster-admin, admin, admin-view, edit, view, or a full name such as AmazonEKSSecretReaderPolicy.',
  );

const scopedPolicy = z.strictObject({
  name: accessPolicy.describe('The access policy.'),
  namespaces: z
    .array(z.string().regex(/^[a-z0-9*-]{1,63}$/, 'Write a namespace, or a pattern such as dev-*.'))
    .min(1, 'List at least one namespace.')
    .describe('Where it holds. A name may end in *.'),
});

const accessEntry = z.strictObject({
  principal: iamArn('(role|user)/\\S+|root', 'role/NAME').describe("An IAM role or user, with the ARN's path."),
  policies: z
    .array(z.union([accessPolicy, scopedPolicy]))
    .optional()
    .describe("EKS's access policies: cluster-admin, admin, admin-view, edit, view, or any by its full name."),
  groups: z.array(text).optional().describe('Kubernetes groups, for your own RBAC bindings.'),
});

const oidc = z.strictObject({
  issuer: orRef(z.string().regex(/^https:\/\/[^\s?#]+$/, 'Write an https:// URL without a query.')).describe(
    "The provider's public URL, as in a token's `iss` claim.",
  ),
  clientId: orRef(text).describe('The audience of its tokens.'),
  usernameClaim: text.optional().describe('The claim that names the user. Default: sub.'),
  usernamePrefix: text.optional().describe('Goes before each user name.'),
  groupsClaim: text.optional().describe('The claim that lists groups.'),
  groupsPrefix: text.optional().describe('Goes before each group.'),
  requiredClaims: z
    .record(text.max(63, 'Keep to 63 characters.'), text.max(253, 'Keep to 253 characters.'))
    .optional()
    .describe('Claims that a token must have.'),
});

const identity = {
  via: z.enum(['pod-identity', 'irsa']).optional().describe('How pods get the role. Default: pod-identity.'),
  policies: policies.optional().describe('IAM policies for a new role, beside those that eksmith knows it needs.'),
  statements: z.array(data).optional().describe('IAM statements for a new role. `Effect` defaults to Allow.'),
  roleArn: roleArn.optional().describe('An existing role, in place of a new one.'),
};

const serviceAccount = z.strictObject({
  namespace: namespace.describe("The service account's namespace."),
  name: accountName.optional().describe('Its name. Default: the key.'),
  ...identity,
});

const addon = z
  .strictObject({
    version: z
      .string()
      .regex(/^v\d\S*$/, 'Write an add-on version, such as v1.19.2-eksbuild.1.')
      .describe('In place of the version in the lock.'),
    configuration: data.describe("The add-on's configuration values."),
    order: z
      .enum(['before-nodes', 'after-nodes'])
      .describe('Default: before for vpc-cni, kube-proxy and eks-pod-identity-agent, and after for the rest.'),
    preserve: z
      .boolean()
      .describe(
        'Leaves its software running when the add-on is removed. Default: only for vpc-cni, kube-proxy and coredns.',
      ),
    serviceAccount: accountName.describe("The service account that gets a role. Default: known for AWS's usual ones."),
    namespace: namespace.describe("That service account's namespace, for IRSA."),
    ...identity,
  })
  .partial();

export const groupRole = z
  .strictObject({
    policies: policies.describe('Policies beside those that a node needs and those of `nodeRole`.'),
    arn: roleArn.describe('An existing role, to which eksmith attaches nothing.'),
    instanceProfileArn: iamArn('instance-profile/\\S+', 'instance-profile/NAME').describe(
      'An existing profile of that role, for a self-managed group. Default: a new one.',
    ),
    accessEntry: z.boolean().describe("False if something else lets the existing role's nodes join. Default: true."),
  })
  .partial()
  .describe('Gives the group an IAM role of its own. Default: one that the groups of a kind share.');

export const accessFields = {
  access: z.record(entryKey, accessEntry).optional().describe('Who may use the Kubernetes API, one entry a principal.'),
  oidc: oidc.optional().describe('Lets people log in to Kubernetes through an external OpenID Connect provider.'),
  serviceAccounts: z.record(entryKey, serviceAccount).optional().describe('IAM roles for pods.'),
  addons: z
    .record(entryKey, z.union([addon, z.literal(false)]))
    .optional()
    .describe('EKS add-ons by name. vpc-cni, kube-proxy and coredns are there unless they are `false`.'),
  cni: z.enum(['vpc-cni', 'own']).optional().describe('`own` if you install the pod network. Default: vpc-cni.'),
  permissionsBoundary: orRef(arn).optional().describe('The boundary policy of every role that eksmith makes.'),
  clusterRole: z
    .strictObject({
      arn: roleArn.describe("An existing role, to which eksmith attaches nothing. A cluster's role can't change."),
      policies: policies.describe('Policies beside those that the control plane needs.'),
    })
    .partial()
    .optional()
    .describe("The control plane's IAM role."),
  nodeRole: z
    .strictObject({
      policies: policies.describe('Policies beside those that a node needs. Changing them disturbs no node.'),
    })
    .partial()
    .optional()
    .describe('What every node role that eksmith makes has.'),
};

export type AccessEntry = z.infer<typeof accessEntry>;
export type Addon = z.infer<typeof addon>;
export type Identity = Pick<Addon, keyof typeof identity>;
