// What the site does beyond typedoc.json.
import { Application, Converter, IndexEvent } from 'typedoc';
import { foldAsyncTwins, liftInitTypes } from './bindings.js';
import { categorize } from './categories.js';
import { liftEntryPoints, referenceSection } from './entry-points.js';
import { arrangeGuides, linkGuides } from './guides.js';
import { addLinkedFiles } from './linked-files.js';
import { FileNameRouter } from './router.js';
import { tuneSearch } from './search.js';

export function arrangeSite(app: Application): void {
  app.converter.on(Converter.EVENT_RESOLVE_BEGIN, ({ project }) => {
    if (project.packageName === '@cuda-ts/core') categorize(project);
    if (project.packageName !== '@cuda-ts/bindings') return;
    liftInitTypes(project);
    foldAsyncTwins(project);
  });
  // After typedoc has read the README, and before it sorts and groups.
  const priority = -50;
  app.on(
    Application.EVENT_PROJECT_REVIVE,
    (project) => {
      liftEntryPoints(project);
      arrangeGuides(project, referenceSection(project));
      linkGuides(project);
      addLinkedFiles(app.converter, project);
    },
    priority,
  );
  app.renderer.defineRouter('file-name', FileNameRouter);
  app.renderer.on(IndexEvent.PREPARE_INDEX, tuneSearch);
}
