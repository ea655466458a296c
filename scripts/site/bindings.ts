// Simplifies the pages of the generated declarations.
import { Comment, type ProjectReflection, ReflectionKind } from 'typedoc';

/** Lists a struct's `Init` beside it, without a page for the namespace that holds only that. */
export function liftInitTypes(project: ProjectReflection): void {
  for (const entry of project.getChildrenByKind(ReflectionKind.Module)) {
    for (const namespace of entry.getChildrenByKind(ReflectionKind.Namespace)) {
      for (const type of namespace.children ?? []) type.name = `${namespace.name}.${type.name}`;
      project.mergeReflections(namespace, entry);
    }
  }
}

/** Shows `.async` as a further signature of its function, and the C prototype only once. */
export function foldAsyncTwins(project: ProjectReflection): void {
  for (const owner of project.getReflectionsByKind(ReflectionKind.Function)) {
    const twin = owner.getChildByName('async');
    if (!owner.isDeclaration() || !twin?.isDeclaration()) continue;
    for (const signature of twin.signatures ?? []) {
      signature.comment = new Comment(signature.comment?.getShortSummary(true).slice());
    }
    project.mergeReflections(twin, owner);
    delete owner.comment;
  }
}
