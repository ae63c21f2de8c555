// SSM's public image parameters. Users' own parameters are moto's.
import type { ImageCatalogue } from './images.ts';
import { Listing } from './listing.ts';
import { AwsError, type AwsRequest, type AwsResponse, jsonResponse, partitionOf } from './protocol.ts';

interface Input {
  Name?: string;
  Names?: string[];
  Path?: string;
  Recursive?: boolean;
  MaxResults?: number;
  NextToken?: string;
}

const MAX_NAMES = 10;
const listing = new Listing('ValidationException', { wildcards: false });

function isPublic(name: string): boolean {
  return name.startsWith('/aws/service/');
}

export function answerSsm(images: ImageCatalogue, action: string, request: AwsRequest): AwsResponse | undefined {
  const { Name = '', Names = [], Path = '', Recursive, MaxResults, NextToken }: Input = JSON.parse(request.body);
  const known = (name: string): boolean => images.parameters.has(name);
  const describe = (name: string): object => {
    const parameter = images.parameters.get(name);
    if (!parameter) throw new AwsError('ParameterNotFound', '');
    return {
      Name: name,
      ARN: `arn:${partitionOf(request.region)}:ssm:${request.region}::parameter${name}`,
      Type: 'String',
      DataType: 'text',
      Value: parameter.value,
      Version: parameter.version,
      LastModifiedDate: parameter.modified.getTime() / 1000,
    };
  };

  if (action === 'GetParameter' && isPublic(Name)) return jsonResponse({ Parameter: describe(Name) });
  if (action === 'GetParameters' && Names.every(isPublic)) {
    if (Names.length === 0 || Names.length > MAX_NAMES) {
      throw new AwsError('ValidationException', `Value at 'names' must have between 1 and ${MAX_NAMES} members`);
    }
    const names = [...new Set(Names)].sort();
    const InvalidParameters = names.filter((name) => !known(name));
    return jsonResponse({ Parameters: names.filter(known).map(describe), InvalidParameters });
  }
  if (action === 'GetParametersByPath' && isPublic(Path)) {
    const folder = Path.replace(/\/?$/, '/');
    const names = [...images.parameters.keys()].filter(
      (name) => name.startsWith(folder) && (Recursive || !name.includes('/', folder.length)),
    );
    const page = listing.page(names, NextToken, MaxResults, { min: 1, max: MAX_NAMES, default: MAX_NAMES });
    return jsonResponse({ Parameters: page.items.map(describe), NextToken: page.NextToken });
  }
  return undefined;
}
