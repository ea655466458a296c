import { cornerCases } from './corners.js';
import { elementCases } from './elements.js';
import { functionCases } from './functions.js';

export const writtenCases = [...elementCases, ...functionCases, ...cornerCases];
