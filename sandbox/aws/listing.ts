// Filters and pages, which every Describe call shares.
import type { Tags } from './context.ts';
import { AwsError } from './protocol.ts';

export interface Filter {
  Name?: string;
  Values?: string[];
}

type Field = string | number | boolean | undefined;

/** What each filter name compares with. */
export type Fields<Item> = Record<string, (item: Item) => Field | Field[]>;

export interface PageLimits {
  min: number;
  max: number;
  default: number;
}

/** A service's way of listing: the code of its refusals, and whether `*` and `?` are wildcards. */
export class Listing {
  readonly #code: string;
  readonly #wildcards: boolean;

  constructor(code: string, { wildcards }: { wildcards: boolean }) {
    this.#code = code;
    this.#wildcards = wildcards;
  }

  /** An item must pass every filter, and passes one by matching any of its values. */
  filter<Item>(items: Item[], filters: Filter[] = [], fields: Fields<Item>, tagsOf?: (item: Item) => Tags): Item[] {
    const tests = filters.map(({ Name: name = '', Values: values = [] }) => {
      const field = fields[name] ?? (tagsOf && tagField(name, tagsOf));
      if (!field) throw new AwsError(this.#code, `The filter '${name}' is invalid`);
      const patterns = values.map((value) => this.#pattern(value));
      return (item: Item): boolean =>
        [field(item)].flat().some((value) => value !== undefined && patterns.some((each) => each.test(String(value))));
    });
    return items.filter((item) => tests.every((test) => test(item)));
  }

  page<Item>(
    items: Item[],
    token: string | undefined,
    size: number | undefined,
    limits: PageLimits,
  ): { items: Item[]; NextToken?: string } {
    if (size !== undefined && (size < limits.min || size > limits.max)) {
      throw new AwsError(this.#code, `The page size ${size} is not between ${limits.min} and ${limits.max}`);
    }
    const start = token ? Number(/^page-(\d+)$/.exec(token)?.[1]) : 0;
    if (Number.isNaN(start)) throw new AwsError('InvalidNextToken', `The token '${token}' is invalid`);
    const end = start + (size ?? limits.default);
    return { items: items.slice(start, end), NextToken: end < items.length ? `page-${end}` : undefined };
  }

  #pattern(value: string): RegExp {
    const literal = (text: string): string => text.replace(/[^\w\s]/g, '\\$&');
    const source = this.#wildcards
      ? value.replace(/\\(.)|(.)/gs, (_, escaped, plain) => {
          if (plain === '*') return '.*';
          return plain === '?' ? '.?' : literal(escaped ?? plain);
        })
      : literal(value);
    return new RegExp(`^${source}$`, 's');
  }
}

function tagField<Item>(name: string, tagsOf: (item: Item) => Tags): Fields<Item>[string] | undefined {
  if (name === 'tag-key') return (item) => Object.keys(tagsOf(item));
  if (name === 'tag-value') return (item) => Object.values(tagsOf(item));
  return name.startsWith('tag:') ? (item) => tagsOf(item)[name.slice('tag:'.length)] : undefined;
}
