/** Far more than the translator takes, which is left to refuse them. */
const mostValues = 100_000;

/**
 * The same for equal imports. They are compared by value, since a literal is a new object at each
 * call, and any object may have changed.
 */
export function importsKey(imports: unknown): string | symbol {
  const parts: string[] = [];
  const seen = new Map<object, number>();
  const values = [imports];
  for (const value of values) {
    if (typeof value === 'function') {
      parts.push(Function.prototype.toString.call(value));
    } else if (typeof value !== 'object' || value === null) {
      parts.push(`${typeof value} ${Object.is(value, -0) ? '-0' : String(value)}`);
    } else if (seen.has(value)) {
      parts.push(`object ${seen.get(value)}`);
    } else {
      seen.set(value, seen.size);
      const isList = Array.isArray(value) || ArrayBuffer.isView(value);
      const length = isList ? ((value as { length?: number }).length ?? 0) : 0;
      if (values.length + length > mostValues) return Symbol();
      parts.push(Object.prototype.toString.call(value) + JSON.stringify(Object.keys(value)));
      for (const member of Object.values(value)) values.push(member);
    }
  }
  return parts.join('\0');
}
