import { afterEach, expect, test, vi } from 'vitest';
import { InstallError, withProgressLine } from '../src/index.js';

afterEach(() => {
  vi.restoreAllMocks();
  vi.unstubAllEnvs();
});

/** What an install writes to stderr, with `<clear>` where it erases the line. */
async function outputOf(isTTY: boolean, failure?: Error) {
  let text = '';
  const write = (chunk: string) => (text += chunk);
  vi.spyOn(process, 'stderr', 'get').mockReturnValue({ isTTY, columns: 12, write } as never);
  const outcome = await withProgressLine(async (onProgress) => {
    onProgress({ message: 'Old driver', isWarning: true });
    onProgress({ message: 'Installing' });
    onProgress({ message: 'Fetching a package', isDetail: true });
    onProgress({ message: 'Linking', isDetail: true });
    if (failure) throw failure;
    return 'done';
  }).catch((error: unknown) => error);
  expect(outcome).toBe(failure ?? 'done');
  return text.replaceAll('\r\x1b[K', '<clear>');
}

const steps = 'Warning: Old driver\nInstalling\n';

test("a pipe gets the steps, and none of the client's output", async () => {
  expect(await outputOf(false)).toBe(steps);
});

test('so does a terminal that cannot erase a line', async () => {
  vi.stubEnv('TERM', 'dumb');
  expect(await outputOf(true)).toBe(steps);
});

test("a terminal shows the client's output on one line that fits, and erases it", async () => {
  vi.stubEnv('TERM', 'xterm');
  expect(await outputOf(true)).toBe(
    '<clear>Warning: Old driver\n<clear>Installing\n<clear>  Fetching <clear>  Linking<clear>',
  );
});

test('a failure prints the part of the log that its message lacks', async () => {
  const failure = new InstallError('ERR_INSTALL_FAILED', 'It ended:\n  Linking');
  expect(await outputOf(false, failure)).toBe(`${steps}  Fetching a package\n`);
});

test('an abort prints no log', async () => {
  expect(await outputOf(false, new DOMException('Stopped', 'AbortError'))).toBe(steps);
});
