import { format } from '../lib/formatters.js';

export function run(): Promise<void> {
  return format('write');
}
