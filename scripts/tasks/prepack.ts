// npm runs this before it packs or publishes a package's folder, which lacks its docs and changelog.
import { TaskFailure } from '../lib/failure.js';

export function run(): void {
  throw new TaskFailure('Run "npm run pack" in the root instead, which writes tarballs/.');
}
