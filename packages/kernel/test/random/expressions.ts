// Random expressions. Each program favours a few dtypes and operators: with all of them at once,
// most values would be NaN and most ranges unbounded.
import { bigintEdge, literal, numberEdge, wholeEdge } from './edges.js';
import { inputsOf, threads } from './frame.js';

const integers = 'int8 uint8 int16 uint16 int32 int32 uint32 uint32';
const floats = 'float16 bfloat16 float32 float32 float64 float64';
const comparisons = '< <= > >= === !== < > == !=';
const builtIns = 't gpu.threadIdx.x gpu.blockIdx.x gpu.blockDim.x gpu.stride int8_in.length';

export class Expressions {
  /** Each is { name, type, isMutable }, and a function has `call`. */
  scope = [];

  constructor(random) {
    this.random = random;
    const sometimes = (probability, weight = 1) => (random.chance(probability) ? weight : 0);
    this.weights = {
      reals: sometimes(0.4),
      bitwise: sometimes(0.6, 3),
      math: sometimes(0.6, 3),
      effects: sometimes(0.5, 2),
      bigints: sometimes(0.25),
    };
    this.dtypes = random.times(1, 3, () =>
      random.pick(this.weights.reals && random.chance(0.6) ? floats : integers),
    );
    this.constants = random.times(2, 4, () => this.#freshConstant());
  }

  find(type, test = () => true) {
    const visible = new Map(this.scope.map((each) => [each.name, each]));
    return this.random.pick(
      [...visible.values()].filter((each) => each.type === type && test(each)),
    );
  }

  variable(type) {
    return this.find(type, ({ isMutable }) => isMutable)?.name;
  }

  #freshConstant() {
    return (this.weights.reals ? numberEdge : wholeEdge)(this.random);
  }

  constant() {
    const { random } = this;
    return literal(random.chance(0.5) ? random.pick(this.constants) : this.#freshConstant());
  }

  name() {
    const { random } = this;
    const known = random.chance(0.65) && this.find('number');
    if (known) return known.name;
    return random.pick(random.chance(0.07) ? builtIns : inputsOf(random.pick(this.dtypes)));
  }

  /** From 0 to `length` - 1, which is a power of two. */
  index(length, depth) {
    const value = this.number(depth);
    return this.random.pick([`${value} & ${length - 1}`, `(${value} >>> 0) % ${length}`]);
  }

  /** A number that can be assigned, if there is one. */
  target(depth = 0) {
    const [array, object] = [this.find('array'), this.find('object', ({ isChanged }) => isChanged)];
    return this.random.oneOf(
      [4, () => this.variable('number')],
      [!!array && 2, () => `${array.name}[${this.index(4, depth)}]`],
      [!!object && 2, () => object.name + this.random.pick(object.fields)],
    );
  }

  assignment(depth) {
    const { random, weights } = this;
    const target = this.target(depth - 1);
    if (!target) return this.number(depth);
    const assign = (operators) => () =>
      `(${target} ${random.pick(operators)} ${this.number(depth)})`;
    return random.oneOf(
      [6, assign('= = = += += -= *= %=')],
      [weights.reals, assign('/=')],
      [weights.bitwise, assign('&= |= ^= <<= >>= >>>=')],
      [1, assign('&&= ||= ??=')],
      [3, () => random.pick([`(${target}++)`, `(${target}--)`, `(++${target})`, `(--${target})`])],
    );
  }

  number(depth) {
    const { random, weights } = this;
    if (depth <= 0 || random.chance(0.1)) return random.chance(0.3) ? this.constant() : this.name();
    const part = () => this.number(depth - 1 - random.below(2));
    const operand = () => (random.chance(0.04) ? this.boolean(depth - 1) : part());
    const infix = (operators) => () => `(${operand()} ${random.pick(operators)} ${operand()})`;
    const math =
      (names, least, most = least) =>
      () =>
        `Math.${random.pick(names)}(${random.times(least, most, operand).join(', ')})`;
    const [array, object, callee] = ['array', 'object', 'function'].map((type) => this.find(type));
    return random.oneOf(
      [8, infix('+ + - - * * %')],
      [2 * weights.reals, infix('/')],
      [1, () => `(${random.pick('- - +')}${operand()})`],
      [weights.bitwise, infix('& | ^ << >> >>>')],
      [
        weights.bitwise / 2,
        () => random.pick([`(~@)`, `(@ | 0)`, `(@ >>> 0)`]).replace('@', operand),
      ],
      [weights.bitwise / 6, math('imul', 2)],
      [weights.bitwise / 10, math('clz32', 1)],
      [weights.math, math('abs abs sign floor ceil trunc round', 1)],
      [weights.math / 2, math('min max', 1, 3)],
      [
        weights.math / 2,
        () => `Math.${random.pick('floor ceil trunc round')}(${part()} / ${part()})`,
      ],
      [weights.math / 6, () => `((${part()} / ${part()}) | 0)`],
      [weights.reals, math('fround fround sqrt', 1)],
      [2, () => `(${this.boolean(depth - 1)} ? ${part()} : ${part()})`],
      [1, () => `(${part()} ${random.pick('&& || || ??')} ${part()})`],
      [weights.effects, () => this.assignment(depth - 1)],
      [weights.effects / 4, () => `(${this.assignment(depth - 1)}, ${part()})`],
      [2 * weights.bigints, () => `Number(${this.bigint(depth - 1)})`],
      [0.3, () => `${random.pick(this.dtypes)}_in[${this.index(2 * threads, depth - 1)}]`],
      [0.4, () => `[${random.times(4, 4, part).join(', ')}][${this.index(4, depth - 1)}]`],
      [!!array && 2, () => `${array.name}[${this.index(4, depth - 1)}]`],
      [!!object && 3, () => object.name + random.pick(object.fields)],
      [!!object?.isTuple, () => `${object.name}[${this.index(2, depth - 1)}]`],
      [!!callee && 3, () => callee.call(part)],
    );
  }

  /** Most are of the forms that narrow a variable's range. */
  boolean(depth) {
    const { random, weights } = this;
    const compare = (a, b) => () => `(${a()} ${random.pick(comparisons)} ${b()})`;
    const [name, constant] = [() => this.name(), () => this.constant()];
    const [number, bigint] = [() => this.number(depth - 1), () => this.bigint(depth - 1)];
    const nests = Number(depth > 0);
    const flag = () => this.variable('boolean');
    return random.oneOf(
      [5, compare(name, constant)],
      [1, compare(constant, name)],
      [3, compare(name, number)],
      [2, compare(number, number)],
      [4 * weights.bigints, compare(() => this.bigint(0), bigint)],
      [weights.bigints, () => `(${bigint()} ${random.pick('< >= == !=')} (${number()} | 0))`],
      [1, () => this.find('boolean')?.name ?? random.pick(inputsOf('bool'))],
      [2 * nests, () => `(!${this.test(depth - 1)})`],
      [
        3 * nests,
        () =>
          `(${this.boolean(depth - 1)} ${random.pick('&& || && || === !==')} ${this.boolean(depth - 1)})`,
      ],
      [
        nests / 2,
        () => `(${this.test(depth - 1)} ? ${this.boolean(depth - 1)} : ${this.boolean(depth - 1)})`,
      ],
      [nests / 2, () => `Boolean(${this.test(depth - 1)})`],
      [
        1,
        () =>
          `${random.pick('Number.isNaN Number.isFinite Number.isInteger Number.isSafeInteger isNaN isFinite')}(${number()})`,
      ],
      [
        !!flag() && nests * weights.effects,
        () => `(${flag()} ${random.pick('= &&= ||=')} ${this.boolean(depth - 1)})`,
      ],
    );
  }

  /** Of any type. */
  test(depth) {
    const { random } = this;
    return random.oneOf(
      [8, () => this.boolean(depth)],
      [1, () => this.number(depth - 1)],
      [this.weights.bigints, () => this.bigint(depth - 1)],
      [
        depth > 0,
        () => `(${this.test(depth - 1)} ${random.pick('&& ||')} ${this.test(depth - 1)})`,
      ],
    );
  }

  /** It fits 64 bits, with a sign or without. */
  bigint(depth) {
    const { random } = this;
    if (depth <= 0) {
      return random.oneOf(
        [2, () => literal(BigInt[random.pick('asIntN asUintN')](64, bigintEdge(random)))],
        [
          5,
          () =>
            (random.chance(0.6) && this.find('bigint')?.name) ||
            random.pick(inputsOf(random.pick('int64 uint64'))),
        ],
        [1, () => `BigInt(${random.pick(inputsOf(random.pick(integers)))})`],
      );
    }
    const part = () => this.bigint(depth - 1 - random.below(2));
    const wrap = (value) =>
      `BigInt.${random.pick('asIntN asUintN')}(${random.pick('64 64 64 63 60 54 32 8 1')}, ${value})`;
    const divisor = () => random.pick([`(@ | 1n)`, `(@ || 3n)`, '(-1n)', '10n']).replace('@', part);
    const [small, variable] = [
      () => random.pick(inputsOf(random.pick(integers))),
      this.variable('bigint'),
    ];
    return random.oneOf(
      [4, () => wrap(this.wideBigint(depth))],
      [1, () => `(${part()} ${random.pick('& | ^')} ${part()})`],
      [2, () => `(${part()} ${random.pick('/ %')} ${divisor()})`],
      [1, () => `(${part()} >> ${this.#count(depth - 1)})`],
      [
        1,
        () =>
          wrap(
            `(${part()} * BigInt.asIntN(60, ${part()})) ${random.pick([`>> ${this.#count(0)}`, `% ${divisor()}`, `/ ${divisor()}`])}`,
          ),
      ],
      [0.5, () => `((BigInt.asUintN(64, ${part()}) * BigInt.asUintN(64, ${part()})) >> 64n)`],
      [1, () => `(${part()} ${random.pick('+ -')} ${part()})`],
      [1, () => `(${random.pick('- ~')}${part()})`],
      [1, () => `BigInt(${this.number(depth - 1)} ${random.pick(['| 0', '>>> 0', '>> 20'])})`],
      [1, () => `BigInt(${small()} ${random.pick('* - +')} ${small()})`],
      [1, () => `(${this.test(depth - 1)} ? ${part()} : ${part()})`],
      [0.5, () => `(${part()} ${random.pick('&& ||')} ${part()})`],
      [0.5, () => `[${part()}, ${part()}][${this.index(2, 0)}]`],
      [
        !!variable && this.weights.effects,
        () => `(${variable} = ${wrap(this.wideBigint(depth - 1))})`,
      ],
    );
  }

  #count(depth) {
    const { random } = this;
    return random.chance(0.5)
      ? random.pick('0n 1n 31n 32n 63n 64n 65n 127n 128n 200n')
      : `(${this.bigint(depth)} & ${random.pick('63n 127n 255n')})`;
  }

  /** Only its low bits can be had. */
  wideBigint(depth) {
    const { random } = this;
    if (depth <= 0) return (random.chance(0.3) && this.find('hash')?.name) || this.bigint(0);
    const part = () => (random.chance(0.5) ? this.wideBigint(depth - 1) : this.bigint(depth - 1));
    return random.oneOf(
      [6, () => `(${part()} ${random.pick('+ - * * & | ^')} ${part()})`],
      [1, () => `(${random.pick('- ~')}${part()})`],
      [2, () => `(${part()} << ${this.#count(depth - 1)})`],
      [0.5, () => `(${part()} ** (${this.bigint(0)} & 7n))`],
      [1, () => `(${this.test(depth - 1)} ? ${part()} : ${part()})`],
    );
  }
}
