/*
 * NVRTC rejects a header with a byte order mark, stops reading one at a Latin-1 `ÿ`, finds a header
 * in memory only by its exact name, and takes the source to lie where its name says. Where that
 * matters, it is given all the user's headers from memory, cleaned, with each `#include` naming the
 * very header that is meant.
 */
import { notTextProblem } from '../source-text.js';
import type { Scan, ScannedFile, Sources } from './scan.js';

function delimited(key: string): string | undefined {
  if (!/["\r\n]/.test(key)) return `"${key}"`;
  return /[>\r\n]/.test(key) ? undefined : `<${key}>`;
}

function rewritten({ text = '', includes, targets }: ScannedFile): string {
  // It is an error only if it is really included.
  if (text.includes('\0')) return `#error This file ${notTextProblem}\n`;
  return includes.reduceRight((result, include) => {
    const [{ directive }, key] = [include, targets.get(include)];
    const name = key && delimited(key);
    if (!directive || !name) return result;
    // Diagnostics keep their line numbers.
    const lineEnds = text.slice(directive.start, directive.end).replaceAll(/[^\n]+/g, '');
    return `${result.slice(0, directive.start)}#include ${name}${lineEnds}${result.slice(directive.end)}`;
  }, text);
}

export function withRepairedHeaders(sources: Sources, { main, headers: found }: Scan): Sources {
  const references = [main, ...found.values()].flatMap(({ targets }) => [...targets]);
  const broken = references.filter(
    ([{ name }, key]) =>
      found.get(key)?.needsCleaning === true ||
      (key !== name && Object.hasOwn(sources.headers, key)),
  );
  const isDisplaced = sources.path !== undefined && main.targets.size > 0;
  if (broken.length === 0 && !isDisplaced) return sources;

  // A name that a macro or a flag gives cannot be rewritten, so it leads to a header that forwards.
  const forwarders = references
    .filter(([{ directive, isNext }, key]) => !directive && !isNext && delimited(key))
    .map(([{ name }, key]) => [name, `#include ${delimited(key)}\n`] as const);
  const cleaned = Array.from(found, ([key, file]) => [key, rewritten(file)] as const);
  const headers = { ...sources.headers, ...Object.fromEntries([...forwarders, ...cleaned]) };
  return { ...sources, source: rewritten(main), headers };
}
