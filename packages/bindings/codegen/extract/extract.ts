import { writeFileSync } from 'node:fs';
import { libraries, type Major, releases } from '../../api/index.js';
import { factsFile } from '../facts.js';
import { Header } from './clang.js';
import { readHeader } from './read-header.js';

/** Rewrites `api/<major>/` from the headers in `includeDirectory`. */
export function writeApi(major: Major, clang: string, includeDirectory: string): void {
  for (const library of libraries) {
    const header = new Header(clang, includeDirectory, library.header);
    const facts = readHeader(header, library, releases[major]);
    writeFileSync(factsFile(major, library.name), `${JSON.stringify(facts, null, 2)}\n`);
  }
}
