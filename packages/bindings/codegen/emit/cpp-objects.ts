import {
  type CallbackPlan,
  isLate,
  type ListMember,
  type Member,
  type Place,
  type RecordPlan,
  type Shape,
  sizeOf,
} from '../plan/model.js';

const lives = {
  queued: 'kQueued',
  'in stream': 'kInStream',
  destructor: 'kDestructor',
  registered: 'kRegistered',
  'in graph': 'kInGraph',
};
const uses = { counts: 'kCounts', matches: 'kMatches', output: 'kOutput' };

export const quoted = (text: string): string => JSON.stringify(text);
export const braced = (...items: (string | number | boolean)[]): string => `{${items.join(', ')}}`;

export function place(at: Place | undefined): string {
  return at ? braced(at.offset, at.size, at.indirect) : '{}';
}

export function word(offset: number | undefined): string {
  return offset === undefined ? '{}' : braced(offset, 8, false);
}

/** Declares the constant objects of native/types/. Equal ones are declared once. */
export class Objects {
  readonly lines: string[] = [];
  readonly #names = new Map<string, string>();

  /** Returns the name of the object. */
  declare(type: string, ...args: (string | number | boolean)[]): string {
    return this.#named(type, braced(...args));
  }

  /** Returns what makes a span. */
  array(type: string, items: readonly (string | number)[]): string {
    return items.length > 0 ? this.#named(type, `[] = ${braced(...items)}`) : '{}';
  }

  type(shape: Shape): string {
    switch (shape.is) {
      case 'scalar':
        if (shape.refusesNull) return this.declare('NeverNullType');
        return shape.brand === 'CUstream_st'
          ? this.declare('StreamType')
          : this.declare('ScalarType', `k${shape.kind}`);
      case 'byte':
        return this.declare('ByteType');
      case 'code':
        return this.declare('CodeType');
      case 'char':
        return this.declare('CharType');
      case 'text':
        return this.declare(shape.isPermanent ? 'PermanentTextType' : 'TextType', shape.optional);
      case 'pointer':
        return this.declare('PointerType', this.type(shape.to), shape.optional);
      case 'array': {
        const { of, length, alignment = 0, until = 'std::nullopt' } = shape;
        if (of.is === 'char') return this.declare('FixedTextType', length);
        return this.declare('ArrayType', this.type(of), length, alignment, until);
      }
      case 'record':
        return this.#record(shape.name, shape.record);
      case 'variant': {
        const cases = shape.cases.map((each) => braced(each.key, `&${this.type(each.shape)}`));
        return this.declare('VariantType', sizeOf(shape), this.array('VariantType::Case', cases));
      }
    }
  }

  field(member: Member): string {
    const name = quoted(member.name);
    switch (member.is) {
      case 'plain': {
        const { offset, shape, key, required = false } = member;
        return this.declare('PlainField', name, offset, this.type(shape), place(key), required);
      }
      case 'list':
        return this.declare('ListField', name, this.type(member.of), this.#listLayout(member));
      case 'kernelArguments': {
        const places = [member.offset, member.kernel[0], member.kernel[1]].map(word);
        return this.declare('KernelArgumentsField', name, ...places);
      }
      case 'callback':
        return this.declare(
          'CallbackField',
          name,
          word(member.offset),
          word(member.userData),
          this.#signature(member.signature),
          `CallbackField::${lives[member.life]}`,
          word(member.stream),
        );
      case 'sizeFunction':
        return this.declare('SizeFunctionField', name, word(member.offset));
      case 'cancelFlag':
        return this.declare('CancelFlagField', name, word(member.offset), word(member.userData));
    }
  }

  #named(type: string, initializer: string): string {
    let name = this.#names.get(type + initializer);
    if (name === undefined) {
      name = `k${this.#names.size}`;
      this.#names.set(type + initializer, name);
      this.lines.push(`constexpr ${type} ${name}${initializer};`);
    }
    return name;
  }

  #fields(members: readonly Member[]): string {
    return this.array(
      'const Field*',
      members.map((member) => `&${this.field(member)}`),
    );
  }

  #listLayout(list: ListMember): string {
    return braced(
      `ListField::${uses[list.use]}`,
      place(list.at),
      place(list.count),
      place(list.key),
      list.capacity ?? 0,
      quoted(list.counter ?? ''),
      list.shorterBy ?? 0,
      list.optional ?? false,
    );
  }

  #record(
    name: string,
    { size, alignment, fields, union, presets, writtenBack }: RecordPlan,
  ): string {
    const members = union?.members ?? [];
    const choices = (union?.choices ?? []).map(({ key, member }) =>
      braced(key, `&${this.field(members[member] as Member)}`),
    );
    const layout = braced(
      this.#fields(fields.filter((field) => !isLate(field))),
      this.#fields(members),
      this.array('RecordType::Choice', choices),
      this.#fields(fields.filter(isLate)),
      place(union?.key),
      this.array(
        'RecordType::Preset',
        presets.map((each) => braced(place(each.place), `${each.bits}u`)),
      ),
      writtenBack ? `&${this.field(writtenBack)}` : 'nullptr',
    );
    return this.declare('RecordType', quoted(name.replaceAll('::', '.')), size, alignment, layout);
  }

  #signature({ userData, arguments: members }: CallbackPlan): string {
    const [borrowed = ['{}', 0, '{}']] = members.flatMap((member) => {
      if (member.is === 'list') return [[place(member.at), 0, place(member.count)]];
      if (member.is !== 'plain' || member.shape.is !== 'pointer') return [];
      return [[word(member.offset), sizeOf(member.shape.to), '{}']];
    });
    return this.declare('Signature', userData, this.#fields(members), ...borrowed);
  }
}
