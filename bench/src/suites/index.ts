import type { Suite } from '../harness/suite.js';
import { compiling } from './compiling.js';
import { graphs } from './graphs.js';
import { importing } from './importing.js';
import { scaling } from './scaling.js';
import { searching } from './searching.js';

export const suites: readonly Suite[] = [graphs, scaling, compiling, importing, searching];
