export function percentile(values: number[], share: number): number {
  return values.toSorted((a, b) => a - b)[Math.ceil(values.length * share) - 1] ?? NaN;
}

export function median(values: number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  return ((sorted[(sorted.length - 1) >> 1] ?? NaN) + (sorted[sorted.length >> 1] ?? NaN)) / 2;
}

export function figure(value: number): string {
  if (!Number.isFinite(value)) return '-';
  return value.toLocaleString('en', value < 100 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 0 });
}

/** The median, then the least and the most. */
export function withSpread(values: number[]): string {
  if (values.length === 0) return 'failed';
  const spread =
    values.length > 1 && values.every(Number.isFinite)
      ? ` (${figure(Math.min(...values))}-${figure(Math.max(...values))})`
      : '';
  return figure(median(values)) + spread;
}

export interface Target {
  least?: number;
  most?: number;
  above?: number;
  below?: number;
}

/** Empty if either side of the ratio was not measured. */
export function ratioBeside(ratio: number, of: string, { least, most, above, below }: Target = {}): string {
  if (!Number.isFinite(ratio)) return '';
  const text = `${ratio.toFixed(2)}x ${of}`.trim();
  const judged = (target: string, met: boolean) => `${text} (target ${target}: ${met ? 'met' : 'MISSED'})`;
  if (least !== undefined) return judged(`≥ ${least}`, ratio >= least);
  if (most !== undefined) return judged(`≤ ${most}`, ratio <= most);
  if (above !== undefined) return judged(`> ${above}`, ratio > above);
  return below === undefined ? text : judged(`< ${below}`, ratio < below);
}

/** A Markdown table, headed by the first row's keys. Columns with nothing to show are left out. */
export function printTable(rows: Record<string, string>[]) {
  const heads = Object.keys(rows[0] ?? {}).filter((head) => rows.some((row) => row[head] && row[head] !== '-'));
  const columns = heads.map((head) => {
    const cells = rows.map((row) => row[head] ?? '');
    const width = Math.max(3, head.length, ...cells.map((cell) => cell.length));
    return [head, '-'.repeat(width), ...cells].map((cell) => cell.padEnd(width));
  });
  const lines = columns[0]?.map((_, line) => `| ${columns.map((cells) => cells[line]).join(' | ')} |`);
  if (lines) console.log(`\n${lines.join('\n')}`);
}
