import { join } from 'node:path';
import { Application } from 'typedoc';
import { turbo } from '../lib/build.js';
import { root } from '../lib/commands.js';
import { TaskFailure } from '../lib/failure.js';
import { arrangeSite } from '../site/plugin.js';

export async function run(): Promise<void> {
  // The build has checked the types, so typedoc does not.
  turbo('build');
  const app = await Application.bootstrap({ options: join(root, 'typedoc.json') });
  arrangeSite(app);
  const project = await app.convert();
  if (project) {
    app.validate(project);
    await app.generateOutputs(project);
  }
  if (!project || app.logger.hasErrors() || app.logger.hasWarnings()) {
    throw new TaskFailure('The site must build without warnings.');
  }
}
