// How the commands print their results.

/** What `--json` prints. An unknown value is `null`, so that its key is always there. */
export function toJson(value: unknown): string {
  return JSON.stringify(value, (_, each: unknown) => each ?? null, 2);
}

/**
 * Lines of aligned columns, with no newline at the end. A cell is set to the left, unless
 * `isRightAligned` says otherwise of its column.
 */
export function formatTable(
  rows: readonly (readonly string[])[],
  isRightAligned: (column: number) => boolean = () => false,
): string {
  const widths: number[] = [];
  for (const row of rows) {
    row.forEach((cell, i) => (widths[i] = Math.max(widths[i] ?? 0, cell.length)));
  }
  const align = (cell: string, i: number): string =>
    isRightAligned(i) ? cell.padStart(widths[i] ?? 0) : cell.padEnd(widths[i] ?? 0);
  return rows.map((row) => row.map(align).join('  ').trimEnd()).join('\n');
}
