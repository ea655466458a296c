import type { Reporter, TestModule } from 'vitest/node';

/** Ends the output with one plain line of counts. */
export default class CountsReporter implements Reporter {
  onTestRunEnd(modules: readonly TestModule[], unhandledErrors: readonly unknown[]): void {
    const count = (state: 'passed' | 'failed' | 'skipped' | 'pending'): number =>
      modules.reduce((sum, module) => sum + [...module.children.allTests(state)].length, 0);
    // A file or a hook that throws fails no test of its own.
    const broken = modules
      .flatMap((module) => [module, ...module.children.allSuites()])
      .filter((suite) => suite.errors().length > 0);
    const failed = count('failed') + broken.length + unhandledErrors.length;
    // vitest leaves a test pending if two suites around it are skipped.
    const skipped = count('skipped') + count('pending');
    console.log(`${count('passed')} passed, ${failed} failed, ${skipped} skipped`);
  }
}
