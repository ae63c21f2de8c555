// tsc declares everything that a module exports, and our internals name types of the AWS SDK and of Node, which
// users don't have. This keeps only what the entry's exports reach. It reads tsc's own layout: each statement
// starts a line, and what is inside one is indented.
import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

const STATEMENT = /^(?:\/\*\*(?:(?!\*\/)[\s\S])*\*\/\n)?[a-z].*\n(?:[ }\])>].*\n)*/gm;
const DECLARED = /^(?:export )?(?:declare )?(?:abstract )?(?:type|interface|function|class|const) ([\w$]+)/;
const LINK = /^(import|export) (?:type )?\{(.*)\} from (['"].*['"]);/;
/** A name in a type: not a property, a parameter or a member of a namespace. */
const NAME = /(?<![\w$.'"])[\w$]+(?![\w$]|\??:)/g;

interface Statement {
  text: string;
  name?: string;
  /** The names that it uses, each with the module that it comes from if that is another. */
  uses: [name: string, from?: string][];
  kept?: boolean;
}

function parseStatement(text: string): Statement[] {
  const code = text.replace(/\/\*\*.*?\*\/\s*/gs, '');
  const [, verb, names, from = ''] = LINK.exec(code) ?? [];
  if (names) {
    return names.split(',').map((each) => {
      const [original = '', name = original] = each
        .trim()
        .replace(/^type /, '')
        .split(' as ');
      const kind = /^\w+ type /.test(code) ? `${verb} type` : verb;
      return { text: `${kind} { ${each.trim()} } from ${from};\n`, name, uses: [[original, from.slice(1, -1)]] };
    });
  }
  const uses: Statement['uses'] = (code.match(NAME) ?? []).map((name) => [name]);
  for (const [, path, name = ''] of code.matchAll(/import\(['"](.*?)['"]\)\.([\w$]+)/g)) uses.push([name, path]);
  return [{ text, name: (DECLARED.exec(code) ?? /^import (?:type )?\* as (\w+)/.exec(code))?.[1], uses }];
}

export function keepPublicDeclarations(folder: string): void {
  const files = new Map<string, Statement[]>();
  const statementsOf = (file: string): Statement[] => {
    const found = files.get(file) ?? (readFileSync(file, 'utf8').match(STATEMENT) ?? []).flatMap(parseStatement);
    files.set(file, found);
    return found;
  };
  const keep = (file: string, wanted?: string): void => {
    for (const statement of statementsOf(file)) {
      if (statement.kept || (wanted && statement.name !== wanted)) continue;
      statement.kept = true;
      for (const [name, from] of statement.uses) {
        if (!from) keep(file, name);
        else if (from.startsWith('.')) keep(join(dirname(file), from.replace(/\.[jt]s$/, '.d.ts')), name);
      }
    }
  };
  keep(join(folder, 'index.d.ts'));

  rmSync(folder, { recursive: true });
  for (const [file, statements] of files) {
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, `${statements.flatMap(({ kept, text }) => (kept ? text : [])).join('')}export {};\n`);
  }
}
