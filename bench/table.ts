export interface Row {
  work: string;
  eksmith?: string;
  peer?: string;
  ratio?: string;
  bar?: { text: string; met: boolean };
}

export function inSeconds(value: number): string {
  return `${value.toFixed(value < 10 ? 2 : 1)} s`;
}

export function times(ratio: number): string {
  return `${ratio.toFixed(ratio < 10 ? 2 : 1)}×`;
}

/** Less is better. `bar` is how many times eksmith's figure the peer's must be. */
export function compare(work: string, ours: number, theirs: number, bar?: number, show = inSeconds): Row {
  const ratio = theirs / ours;
  return {
    work,
    eksmith: show(ours),
    peer: show(theirs),
    ratio: times(ratio),
    bar: bar === undefined ? undefined : { text: `${bar}×`, met: ratio >= bar },
  };
}

export function renderTable(rows: Row[]): string {
  const header = ['Work', 'eksmith', 'Peer', 'Ratio', 'Must reach', 'Result'];
  const body = rows.map(({ work, eksmith = '', peer = '', ratio = '', bar }) => [
    ...[work, eksmith, peer, ratio],
    ...(bar ? [bar.text, bar.met ? 'met' : 'missed'] : ['', '']),
  ]);
  const widths = header.map((title, column) => Math.max(title.length, ...body.map((row) => row[column]?.length ?? 0)));
  return [header, widths.map((width) => '-'.repeat(width)), ...body]
    .map((row) => `| ${row.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join(' | ')} |`)
    .join('\n');
}
