import type { RecordDescription } from '../../api/description.js';
import { type RecordFacts, valueOf } from '../facts.js';
import { namesIn } from '../names.js';
import { type Member, membersOf, type Shape, type UnionPlan } from './model.js';
import { planInitializer, planVersion } from './presets.js';
import type { Shapes } from './shapes.js';
import { Siblings } from './siblings.js';

/** Fields that have to stay zero. */
const padding = /^(reserved\d*|pad|padding|_internal_padding|_oversize)$/;

const bytes = (length: number): Shape & { is: 'array' } => ({
  is: 'array',
  of: { is: 'byte' },
  length,
});

/** Whether reading it follows a pointer, which is safe only if it is the member in use. */
function followsPointer(member: Member): boolean {
  if (member.is !== 'plain') return true;
  const { shape } = member;
  if (shape.is !== 'record') return shape.is === 'pointer' || shape.is === 'text';
  return membersOf(shape.record).some(followsPointer);
}

function planUnion(
  shapes: Shapes,
  members: Member[],
  { members: table, key }: RecordDescription,
  siblings: Siblings,
): UnionPlan {
  const choices = Object.entries(table ?? {}).flatMap(([enumerator, name]) => {
    const value = valueOf(shapes.facts, enumerator);
    const member = members.findIndex((each) => each.name === name);
    const applies = value !== undefined && member >= 0;
    shapes.usage.note(table ?? {}, enumerator, applies);
    return applies ? [{ key: value, member }] : [];
  });
  for (const [i, member] of members.entries()) {
    if (table ? !choices.some((choice) => choice.member === i) : followsPointer(member)) {
      throw new Error(`nothing selects its member ${member.name}`);
    }
  }
  return { members, choices, key: siblings.maybePlace(key) };
}

export function planRecord(
  shapes: Shapes,
  name: string,
  facts: RecordFacts,
  described: RecordDescription = {},
): Shape {
  const { alignment } = facts;
  let { size } = facts;
  if (described.opaque) return { ...bytes(size), alignment, name };

  const siblings = new Siblings(shapes, facts.fields, described.fields);
  const version = planVersion(shapes, name, facts, described);
  const { initializer } = described;
  const filledIn = namesIn(initializer?.filledIn);
  for (const field of filledIn) siblings.spelling(field);
  const declared = siblings.each((field, role): Member[] => {
    // Every member of such a union begins with the key.
    if (facts.kind === 'union' && field === described.key) return [];
    if (!role && padding.test(field)) return [];
    if (version && (field === 'version' || field === described.sizeField)) return [];
    if (filledIn.includes(field)) return [];
    if (role?.role !== 'openEnded') return [siblings.member(field, role)];
    size = role.size;
    const list = siblings.member(field, { role: 'list', count: role.count, of: 'unsigned char' });
    return [{ ...list, use: 'counts', capacity: size - siblings.offset(field) } as Member];
  });
  const { renames = {} } = described;
  for (const old of Object.keys(renames)) shapes.usage.note(renames, old, old in facts.fields);
  const members = declared.map((each) => ({ ...each, name: renames[each.name] ?? each.name }));

  const overlaps = (member: Member): boolean =>
    facts.kind === 'union' || facts.fields[member.name]?.overlaps === true;
  const shared = members.filter(overlaps);
  // A union of one member, which nothing has to select, is just that member.
  const isUnion = shared.length > 1 || (shared.length === 1 && described.members !== undefined);
  const fields = isUnion ? members.filter((member) => !overlaps(member)) : members;
  if (described.hasHiddenState) {
    fields.unshift({ is: 'plain', name: 'bytes', offset: 0, shape: bytes(size), required: true });
  }
  const union = isUnion ? planUnion(shapes, shared, described, siblings) : undefined;
  const { writesBack } = described;
  const writtenBack = writesBack === undefined ? undefined : siblings.member(writesBack, undefined);
  const record = {
    name,
    size,
    alignment,
    fields,
    union,
    presets: [
      ...(version ? [version] : []),
      ...(initializer ? planInitializer(shapes, facts) : []),
    ],
    writtenBack,
    outputArrays: siblings.outputArrays(),
  };
  return { is: 'record', name, record };
}
