// What the module call's arguments tell.
import { type Ref, ref } from '../../terraform/expression.ts';
import type { Source } from '../source.ts';
import type { Facts } from '../types.ts';
import { argumentOf, blocksIn, type Call, contentsOf, expressionOf, type Located, placeOf, type Tree } from './tree.ts';

function codeOf({ draft, item }: Located): string {
  return draft.hcl.codeIn(item.inner);
}

/** The arguments that name the cluster's VPC and subnets, where they can stand in the root as they are. */
function networkArguments({ parents, call }: Tree): Partial<Record<keyof Facts['network'], Located>> {
  const usable = (...names: string[]): Located | undefined => {
    const argument = names
      .map((name) => argumentOf(call, name))
      .find((given) => given && !/^(null|\[\s*\])$/.test(expressionOf(given)));
    if (!argument || parents.length > 0 || expressionOf(argument).includes('\n')) return undefined;
    // Literal ids are better written as plain values.
    const code = codeOf(argument);
    return /[a-z]/i.test(code) && !/(?<![\w.-])(count|each)\./.test(code) ? argument : undefined;
  };
  return { vpcId: usable('vpc_id'), subnetIds: usable('control_plane_subnet_ids', 'subnet_ids', 'subnets') };
}

export function networkReferences(tree: Tree): Facts['network'] {
  const { vpcId, subnetIds } = networkArguments(tree);
  const reference = (argument?: Located): Ref | undefined => argument && ref(expressionOf(argument));
  return { vpcId: reference(vpcId), subnetIds: reference(subnetIds) };
}

/** One note for each argument that could differ between runs or workspaces, and no longer can. */
export function fixedArgumentNotes(tree: Tree): string[] {
  const locals = new Map(contentsOf(blocksIn(tree.call.folder, 'locals')).map((local) => [local.item.name, local]));
  const inputsOf = (attribute: Located, seen: Set<string>): string[] =>
    [...codeOf(attribute).matchAll(/(?<![\w.-])(?:var\.[\w-]+|terraform\.workspace|local\.([\w-]+))/g)].flatMap(
      ([whole, name]) => {
        if (seen.has(whole)) return [];
        seen.add(whole);
        if (!name) return [whole];
        const local = locals.get(name);
        return local ? inputsOf(local, seen) : [];
      },
    );
  const stillReferences = Object.values(networkArguments(tree)).map((argument) => argument?.item.name);
  return contentsOf(tree.call.blocks).flatMap((argument) => {
    const { draft, item } = argument;
    const inputs = inputsOf(argument, new Set());
    if (inputs.length === 0 || stillReferences.includes(item.name)) return [];
    return [`${item.name} (${placeOf(draft, item.start)}) came from ${inputs.join(', ')}, and is now fixed.`];
  });
}

/** The module's major version: from the call where that pins it, else as near as the state shows. */
export function majorVersion(call: Call, { objects, state, address }: Source): number {
  const pins = ['version', 'source'].flatMap((name) => argumentOf(call, name) ?? []).map(expressionOf);
  const pinned = /(?:^"\s*(?:=|~>)?\s*|ref=)v?(1[7-9]|2\d)\.\d/m.exec(pins.join('\n'))?.[1];
  if (pinned) return Number(pinned);
  if (objects.some(({ name }) => /^(workers|cluster_AmazonEKS)/.test(name))) return 17;
  const since19 = ({ module, type }: Source['cluster']): boolean =>
    module === address && ['time_sleep', 'aws_iam_session_context', 'aws_eks_access_entry'].includes(type);
  return state.objects.some(since19) ? 21 : 18;
}
