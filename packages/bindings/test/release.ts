import { selectToolkit } from '@cuda-ts/pathfinder';

/** Whether the toolkit under test is this release or a later one. */
export function hasRelease(release: string) {
  return selectToolkit().version.localeCompare(release, 'en', { numeric: true }) >= 0;
}
