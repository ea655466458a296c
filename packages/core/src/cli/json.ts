/** What `--json` prints. An unknown value is `null`, so that its key is always there. */
export function toJson(value: unknown): string {
  return JSON.stringify(value, (_, each: unknown) => each ?? null, 2);
}
