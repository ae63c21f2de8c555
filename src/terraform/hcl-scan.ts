// Finds where things are in valid HCL, so that a file can be edited without being written anew.

export interface Span {
  start: number;
  end: number;
}

/** An attribute or a block. */
export interface Item extends Span {
  name: string;
  labels: string[];
  /** An attribute's expression, or what is between a block's braces. */
  inner: Span;
}

export interface Splice extends Span {
  text: string;
}

const LITERAL = '\0';

function matchAt(pattern: RegExp, text: string, at: number): RegExpExecArray | null {
  pattern.lastIndex = at;
  return pattern.exec(text);
}

/** The text at the same offsets, with comments blanked and the literal parts of strings and heredocs filled in. */
function codeOf(text: string): string {
  const code = text.split('');
  let at = 0;
  const hide = (length: number, filler: string): void => {
    code.fill(filler, at, at + length);
    at += length;
  };
  const template = (marker?: string): void => {
    while (at < text.length) {
      const line = marker && text[at - 1] === '\n' ? matchAt(/[^\r\n]*/y, text, at)?.[0] : undefined;
      if (line !== undefined && line.trim() === marker) {
        hide(line.length, LITERAL);
        return;
      }
      if (!marker && text[at] === '"') {
        at++;
        return;
      }
      if (matchAt(/[$%]\{/y, text, at)) {
        at += 2;
        expression();
      } else if (matchAt(/\$\$\{|%%\{/y, text, at)) hide(3, LITERAL);
      else hide(!marker && text[at] === '\\' ? 2 : 1, LITERAL);
    }
  };
  const expression = (): void => {
    while (at < text.length) {
      const [found = '', marker] = matchAt(/(?:#|\/\/)[^\r\n]*|\/\*.*?\*\/|<<-?(\S+)\r?\n/sy, text, at) ?? [];
      if (found) {
        hide(found.length, marker ? LITERAL : ' ');
        if (marker) template(marker);
        continue;
      }
      const char = text[at++];
      if (char === '}') return;
      if (char === '{') expression();
      if (char === '"') template();
    }
  };
  expression();
  return code.join('');
}

export class Hcl {
  readonly text: string;
  /** As long as `text`, without comments and literal text: what a search for references may look at. */
  readonly code: string;
  readonly newline: string;

  constructor(text: string) {
    this.text = text;
    this.code = codeOf(text);
    this.newline = text.includes('\r\n') ? '\r\n' : '\n';
  }

  slice({ start, end }: Span): string {
    return this.text.slice(start, end);
  }

  codeIn({ start, end }: Span): string {
    return this.code.slice(start, end);
  }

  /** What the file holds, or a block, or an attribute whose value is written as an object. */
  items(parent?: Item): Item[] {
    const span = parent?.inner ?? { start: 0, end: this.text.length };
    const braces = this.code[span.start] === '{' ? 1 : 0;
    const items: Item[] = [];
    for (let at = span.start + braces; ; ) {
      at += matchAt(/[\s,]*/y, this.code, at)?.[0].length ?? 0;
      const head = matchAt(/([^=:{}\n]+)([=:{])[ \t]*/y, this.code, at);
      if (!head || at >= span.end - braces) return items;
      const [whole, words = '', sign] = head;
      const [name = '', ...labels] = [...words.matchAll(/"[^"]*"|[^\s"]+/g)].map(({ 0: word, index }) =>
        this.text.slice(at + index, at + index + word.length).replaceAll('"', ''),
      );
      const start = at + (sign === '{' ? words.length + 1 : whole.length);
      const stop = this.#endOf(start, sign === '{' ? '' : ',\n');
      const end = sign === '{' ? stop : start + this.code.slice(start, stop).trimEnd().length;
      items.push({ name, labels, start: at, end: sign === '{' ? end + 1 : end, inner: { start, end } });
      at = sign === '{' ? stop + 1 : stop;
    }
  }

  named(name: string, parent?: Item): Item[] {
    return this.items(parent).filter((item) => item.name === name);
  }

  /** Takes an item out, and its line too unless something else is on it. */
  removal({ start, end }: Item): Splice {
    const rest = matchAt(/[ \t]*(\r?\n|$)/y, this.text, end)?.[0];
    const indent = this.text.slice(this.text.lastIndexOf('\n', start) + 1, start);
    if (rest === undefined || indent.trim()) return { start, end, text: '' };
    return { start: start - indent.length, end: end + rest.length, text: '' };
  }

  /** Adds lines at the end of a block. One written on a single line is opened up, as HCL requires. */
  addition({ start, inner }: Item, lines: string[]): Splice[] {
    const lineStart = (at: number): number => this.text.lastIndexOf('\n', at) + 1;
    const indent = matchAt(/[ \t]*/y, this.text, lineStart(start))?.[0] ?? '';
    const insert = (at: number, text: string): Splice => ({ start: at, end: at, text });
    const added = lines.map((line) => `${indent}  ${line}${this.newline}`).join('');
    const code = this.codeIn(inner);
    if (code.includes('\n')) return [insert(inner.start + code.lastIndexOf('\n') + 1, added)];
    const opening = code.trim() ? [insert(inner.start, `${this.newline}${indent} `)] : [];
    return [...opening, insert(inner.end, this.newline + added + indent)];
  }

  /** The splices must not overlap. */
  edited(splices: Splice[]): string {
    let result = '';
    let at = 0;
    for (const { start, end, text } of [...splices].sort((a, b) => a.start - b.start)) {
      result += this.text.slice(at, start) + text;
      at = end;
    }
    return result + this.text.slice(at);
  }

  lineOf(at: number): number {
    return this.text.slice(0, at).split('\n').length;
  }

  /** The first of `stops` outside brackets, or the bracket that closes the surrounding ones. */
  #endOf(start: number, stops: string): number {
    let depth = 0;
    for (let at = start; at < this.code.length; at++) {
      const char = this.code.charAt(at);
      if ('([{'.includes(char)) depth++;
      else if (')]}'.includes(char) ? depth-- === 0 : depth === 0 && stops.includes(char)) return at;
    }
    return this.code.length;
  }
}
