import { Document, isCollection, isMap, isScalar, type Node, visit } from 'yaml';
import type { ClusterInput } from '../../spec/schema.ts';

const HEADER = ' Adopted from terraform-aws-eks. Remove `hold` from one group at a time to let its nodes change.';
const FLOW_LENGTH = 72;

export function toYaml(file: ClusterInput): string {
  // `compat` also quotes text that YAML 1.1 tools would misread, such as yes and on.
  const document = new Document(file, { aliasDuplicateObjects: false, compat: 'yaml-1.1' });
  document.commentBefore = HEADER;
  visit(document, {
    Collection(_, node) {
      const json = JSON.stringify(node);
      const single = isMap(node) && node.has('$ref');
      const flat = !json.slice(1).replaceAll('{"$ref"', '').includes('{') && !json.includes('\\n');
      node.flow = single || (flat && json.length <= FLOW_LENGTH);
    },
  });
  for (const [parent, from] of [[document.contents, 3] as const, [document.get('nodeGroups'), 1] as const]) {
    if (!isMap(parent)) continue;
    for (const { key, value } of parent.items.slice(from)) {
      if (isScalar(key) && isCollection(value) && !value.flow) (key as Node).spaceBefore = true;
    }
  }
  return document.toString({ lineWidth: 0, blockQuote: 'literal' });
}
