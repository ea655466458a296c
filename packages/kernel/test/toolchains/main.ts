// For a runtime that reads TypeScript itself: writes what it makes of the kernels to SOURCES.
import { writeFileSync } from 'node:fs';
import { kernels } from './kernels.js';
import { sourcesOf } from './sources.js';

writeFileSync(process.env.SOURCES, JSON.stringify(sourcesOf(kernels)));
