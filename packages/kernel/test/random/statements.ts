// Random programs of every kind of statement. Each loop ends within a few turns.
import { scalarNames } from '../runner/values.js';
import { literal, wholeEdge } from './edges.js';
import { Expressions } from './expressions.js';
import { output } from './frame.js';

const numberNames = scalarNames.filter((dtype) => !/int64|bool/.test(dtype));
const braced = (lines) => `{\n${lines.join('\n').replaceAll(/^/gm, '  ')}\n}`;

class Statements extends Expressions {
  #count = 0;
  #size = 0;
  /** What may be written here to leave. */
  #exits = ['return;'];

  constructor(random) {
    super(random);
    for (const name of ['loops', 'switches', 'functions', 'objects', 'arrays']) {
      this.weights[name] = Number(random.chance(name === 'loops' ? 0.7 : 0.3));
    }
  }

  #fresh(prefix = 'v') {
    return `${prefix}${this.#count++}`;
  }

  #declare(type, rest = {}) {
    const name = this.#fresh();
    this.scope.push({ name, type, ...rest });
    return name;
  }

  #within(exits, make) {
    const [outer, size] = [this.#exits, this.scope.length];
    this.#exits = exits;
    const result = make();
    [this.#exits, this.scope.length] = [outer, size];
    return result;
  }

  #store(value) {
    const dtype = this.random.chance(0.6) ? 'float64' : this.random.pick([...numberNames, 'bool']);
    return `${output(dtype)} = ${value};`;
  }

  #storesOf({ name, type, fields }) {
    if (type === 'number' || type === 'boolean') return [this.#store(name)];
    if (type === 'object') return fields.map((field) => this.#store(name + field));
    if (type === 'array') return [this.#store(`${name}[t & 3]`)];
    return type === 'function' ? [] : [`${output(this.random.pick('int64 uint64'))} = ${name};`];
  }

  /** Most variables are stored at the end. The rest show what is done with a value that is not. */
  lines(depth, least = 1, most = 3) {
    const start = this.scope.length;
    const lines = this.random.times(least, most, () => this.#statement(depth));
    const stored = this.scope.slice(start).filter(() => this.random.chance(0.8));
    return [...lines, ...stored.flatMap((each) => this.#storesOf(each))];
  }

  #block(depth, exits = this.#exits, first = []) {
    return this.#within(exits, () => braced([...first, ...this.lines(depth - 1)]));
  }

  declaration() {
    const { random, weights } = this;
    const keyword = random.pick('let let let const var');
    const one = (type, make) => () => {
      const value = make();
      return `${keyword} ${this.#declare(type, { isMutable: keyword !== 'const' })} = ${value};`;
    };
    return random.oneOf(
      [6, one('number', () => this.number(random.below(4)))],
      [1, one('boolean', () => this.boolean(2))],
      [4 * weights.bigints, one('bigint', () => this.bigint(2))],
      [weights.bigints, one('hash', () => this.wideBigint(2))],
      [0.5, () => this.#assignedInBranches()],
      [3 * weights.objects, () => this.#object()],
      [2 * weights.objects, () => this.#destructuring()],
      [
        3 * weights.arrays,
        () => `const ${this.#declare('array')} = gpu.local('${random.pick(numberNames)}', 4);`,
      ],
    );
  }

  #assignedInBranches() {
    const [test, a, b] = [this.test(1), this.number(2), this.number(2)];
    const name = this.#declare('number', { isMutable: true });
    return `let ${name}; if (${test}) ${name} = ${a}; else ${name} = ${b};`;
  }

  #pair(isTuple) {
    const [a, b] = [this.number(2), this.number(1)];
    return isTuple
      ? `[${a}, ${b}]`
      : this.random.pick([`{ x: ${a}, y: ${b} }`, `{ y: ${a}, x: ${b} }`]);
  }

  /** One that is changed in place may have aliases, and one that is not may be reassigned. */
  #object() {
    const { random } = this;
    const other = random.chance(0.3) && this.find('object');
    const { isTuple, isChanged } = other || {
      isTuple: random.chance(0.5),
      isChanged: random.chance(0.5),
    };
    const value = other ? other.name : this.#pair(isTuple);
    const fields = isTuple ? ['[0]', '[1]'] : ['.x', '.y'];
    const name = this.#declare('object', { isTuple, isChanged, isMutable: !isChanged, fields });
    return `${isChanged ? 'const' : 'let'} ${name} = ${value};`;
  }

  #reassignment() {
    const { name, isTuple } = this.find('object', ({ isMutable }) => isMutable);
    const other = this.find('object', (each) => each.isMutable && each.isTuple === isTuple).name;
    const value = this.random.oneOf(
      [2, () => this.#pair(isTuple)],
      [1, () => `${this.test(1)} ? ${other} : ${this.#pair(isTuple)}`],
      [1, () => (isTuple ? `[${other}[1], ${name}[0]]` : `{ ...${other}, x: ${this.number(1)} }`)],
    );
    return `${name} = ${value};`;
  }

  #destructuring() {
    const known = this.random.chance(0.5) && this.find('object');
    const isTuple = known ? known.isTuple : this.random.chance(0.5);
    const [value, fallback] = [known ? known.name : this.#pair(isTuple), this.number(1)];
    const [a, b, c] = [0, 1, 2].map(() => this.#declare('number', { isMutable: true }));
    const pattern = isTuple
      ? `[${a}, ${b}, ${c} = ${fallback}]`
      : `{ y: ${a}, z: ${c} = ${fallback}, x: ${b} }`;
    return `let ${pattern} = ${value};`;
  }

  #function(depth) {
    const { random } = this;
    const name = this.#fresh('f');
    const [head, body] = this.#within([], () => {
      const fallback = this.number(1);
      const [a, b] = [0, 1].map(() => this.#declare('number', { isMutable: true }));
      const parameters = `(${a}, ${b} = ${random.pick([fallback, a])})`;
      this.#exits = [`return ${this.number(1)};`, `return ${this.number(2)};`];
      return [parameters, braced([...this.lines(depth - 1, 0, 2), `return ${this.number(2)};`])];
    });
    const call = (part) =>
      random.oneOf(
        [4, () => `${name}(${random.times(1, 2, part).join(', ')})`],
        [1, () => `((g, x) => g(g(x), x))(${name}, ${part()})`],
        [1, () => `((x) => (y) => ${name}(x++, y) - x)(${part()})(${part()})`],
      );
    this.scope.push({ name, type: 'function', call });
    return random.pick([`const ${name} = ${head} => ${body};`, `function ${name}${head} ${body}`]);
  }

  #countedHead() {
    const { random } = this;
    const [start, step] = [wholeEdge(random), random.pick([1, 1, 1, 2, -1, -1, -3, 2 ** 30])];
    const end = start + step * random.below(5);
    const name = this.#declare('number');
    // Past 2^53 a step may change nothing.
    const bound = Math.abs(end) < 2 ** 53 - 4 ? end : start - step;
    const relation = random.pick(step > 0 ? '< <=' : '> >=');
    return `for (let ${name} = ${literal(start)}; ${name} ${relation} ${literal(bound)}; ${name} += ${step})`;
  }

  #loop(depth) {
    const { random } = this;
    const [label, turns] = [this.#fresh('loop'), this.#fresh('turns')];
    const exits = [
      ...this.#exits.filter((each) => !/^(break|continue);/.test(each)),
      'break;',
      'continue;',
      `break ${label};`,
      `continue ${label};`,
    ];
    const plain = (head) => () => `${label}: ${head()} ${this.#block(depth, exits)}`;
    const limited = (make) => () => {
      const body = () =>
        this.#block(depth, exits, [`if (++${turns} > ${1 + random.below(6)}) break;`]);
      return braced([`let ${turns} = 0;`, `${label}: ${make(body)}`]);
    };
    const forOf = (items) => `for (const ${this.#declare('number')} of ${items})`;
    const array = this.find('array');
    return this.#within(this.#exits, () =>
      random.oneOf(
        [3, plain(() => this.#countedHead())],
        [1, plain(() => forOf(this.#pair(true)))],
        [!!array, plain(() => forOf(array.name))],
        [2, limited((body) => `while (${this.test(2)}) ${body()}`)],
        [2, limited((body) => `do ${body()} while (${this.test(2)});`)],
        [4, limited((body) => `${this.#openHead()} ${body()}`)],
      ),
    );
  }

  #openHead() {
    const { random } = this;
    const [start, end, step] = [this.number(1), this.number(1), this.number(0)];
    const name = this.#declare('number', { isMutable: true });
    const test = random.chance(0.8)
      ? `${name} ${random.pick('< <= > >= !==')} ${end}`
      : random.pick(['', this.test(2)]);
    const update = random.pick([
      `${name}++`,
      `${name}--`,
      `${name} ${random.pick('+= -= *= >>= <<=')} ${step}`,
      this.assignment(2),
    ]);
    return `for (let ${name} = ${start}; ${test}; ${update})`;
  }

  #switch(depth) {
    const { random } = this;
    const subject = random.pick([this.name(), `${this.number(1)} % 4`, this.index(4, 1)]);
    const heads = random.times(
      1,
      4,
      () => `case ${random.chance(0.8) ? random.below(5) - 1 : this.number(1)}:`,
    );
    if (random.chance(0.7)) heads.splice(random.below(heads.length + 1), 0, 'default:');
    const exits = [...this.#exits, 'break;'];
    const cases = heads.map((head) =>
      random.chance(0.2)
        ? head
        : `${head} ${this.#block(Math.min(depth, 2), exits)}${random.chance(0.6) ? ' break;' : ''}`,
    );
    return `switch (${subject}) ${braced(cases)}`;
  }

  #statement(wanted) {
    const { random, weights } = this;
    const depth = ++this.#size > 14 ? 0 : wanted;
    const nests = Number(depth > 0);
    const [bigint, hash] = [this.variable('bigint'), this.variable('hash')];
    return random.oneOf(
      [4, () => this.declaration()],
      [6, () => `${this.assignment(1 + random.below(3))};`],
      [4, () => this.#store(this.number(1 + random.below(3)))],
      [
        0.3,
        () => `${output(random.pick(numberNames))} ${random.pick('+= *= |=')} ${this.number(1)};`,
      ],
      [
        2 * weights.bigints,
        () => `${output(random.pick('int64 uint64'))} = ${this.wideBigint(3)};`,
      ],
      [!!bigint && 2, () => `${bigint} = BigInt.asIntN(64, ${this.wideBigint(2)});`],
      [
        !!hash && 2,
        () =>
          random.pick([
            `${hash}++;`,
            `${hash} ${random.pick('+= -= *= ^= &= |=')} ${this.bigint(1)};`,
          ]),
      ],
      [!!this.variable('object') && 3, () => this.#reassignment()],
      [
        weights.objects,
        () => `[${this.target() ?? ''}, ${this.target() ?? ''}] = ${this.#pair(true)};`,
      ],
      [0.5, () => `${this.test(1)} ${random.pick('&& ||')} ${this.assignment(1)};`],
      [1.5, () => `if (${this.test(1)}) ${random.pick(this.#exits)}`],
      [
        4 * nests,
        () =>
          `if (${this.test(2)}) ${this.#block(depth)}${random.chance(0.5) ? ` else ${this.#block(depth)}` : ''}`,
      ],
      [
        0.5 * nests,
        (label = this.#fresh('block')) =>
          `${label}: ${this.#block(depth, [...this.#exits, `break ${label};`])}`,
      ],
      [5 * nests * weights.loops, () => this.#loop(depth)],
      [3 * nests * weights.switches, () => this.#switch(depth)],
      [4 * nests * weights.functions, () => this.#function(depth)],
    );
  }

  program() {
    const first = this.random.times(1, 3, () => this.declaration());
    const last = this.scope.flatMap((each) => this.#storesOf(each));
    return [...first, ...this.lines(3, 2, 4), ...last].join('\n');
  }
}

export const statementsProgram = (random) => ({ text: new Statements(random).program() });
