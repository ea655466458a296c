import { type ProjectReflection, ReflectionKind } from 'typedoc';

/** Lists a struct's `Init` beside it, without a page for the namespace that holds only that. */
export function liftInitTypes(project: ProjectReflection): void {
  for (const entry of project.getChildrenByKind(ReflectionKind.Module)) {
    for (const namespace of entry.getChildrenByKind(ReflectionKind.Namespace)) {
      for (const type of namespace.children ?? []) type.name = `${namespace.name}.${type.name}`;
      project.mergeReflections(namespace, entry);
    }
  }
}
