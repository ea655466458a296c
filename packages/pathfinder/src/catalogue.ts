export type { ComponentName } from './catalogue/names.js';
