import { basename, join } from 'node:path';
import { normalizePath, type ProjectReflection, ReflectionCategory, ReflectionKind } from 'typedoc';
import { root } from '../lib/commands.js';

/** Replaces each package that has several entry points with those, named as they are imported. */
export function liftEntryPoints(project: ProjectReflection): void {
  for (const owner of project.getChildrenByKind(ReflectionKind.Module)) {
    const entryPoints = owner.getChildrenByKind(ReflectionKind.Module);
    for (const entry of entryPoints) {
      const subpath = basename(entry.name);
      entry.name = subpath === 'index' ? owner.name : `${owner.name}/${subpath}`;
      owner.removeChild(entry);
      entry.parent = project;
      project.addChild(entry);
    }
    // `removeReflection` would take the entry points with it.
    project.removeChild(owner);
    const main = entryPoints.find(({ name }) => name === owner.name) ?? owner;
    if (main === owner) project.addChild(owner);
    // For links to the package's folder.
    const folder = normalizePath(join(root, 'packages', basename(owner.name)));
    project.files.registerReflectionPath(folder, main);
  }
}

/** The entry points as a section of the side bar, in the order of the packages in typedoc.json. */
export function referenceSection(project: ProjectReflection): ReflectionCategory {
  const section = new ReflectionCategory('API reference');
  section.children = project.getChildrenByKind(ReflectionKind.Module);
  return section;
}
