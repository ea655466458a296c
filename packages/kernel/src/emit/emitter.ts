import { type Facts, isBig, join } from '../facts.js';
import { assignmentsIn, type Expression, type Routine, type Variable } from '../ir.js';
import { bigTypeOf, type Code, type MachineType, stringLiteral, variableTypeOf } from './code.js';
import { Names } from './names.js';
import { Types } from './types.js';

/** What the writing of one routine shares. */
export class Emitter {
  readonly names = new Names();
  readonly types = new Types(this.names);
  /** The routine's identifier. */
  readonly name: string;
  /** The declarations of its messages and tables, which begin its body. */
  readonly constants: string[] = [];
  /** What a test before the statement being written has found of its accesses, if there was one. */
  tested: { readonly accesses: ReadonlySet<Expression>; readonly areInRange: boolean } | undefined;

  readonly #constants = new Map<string, string>();
  /** Of all that is assigned to each. */
  readonly #variableFacts = new Map<Variable, Facts>();

  constructor(
    routine: Routine,
    name: string,
    /** What its messages begin with, such as `Kernel`. */
    readonly noun: string,
    readonly hasBoundsChecks: boolean,
    /** The parts of an expression are of every kind, and so come back through this. */
    readonly emit: (emitter: Emitter, expression: Expression) => Code,
  ) {
    this.name = this.names.fresh(name);
    for (const each of routine.parameters) this.names.of(each);
    for (const [variable, values] of assignmentsIn(routine.body)) {
      this.#variableFacts.set(variable, values.map((each) => each.facts as Facts).reduce(join));
    }
  }

  /** In any type that holds its value exactly. */
  code(expression: Expression): Code {
    return this.emit(this, expression);
  }

  typeOf(variable: Variable): MachineType {
    return variable.type === 'boolean'
      ? 'bool'
      : variableTypeOf(this.#variableFacts.get(variable) as Facts);
  }

  /** Whether it is a bigint of which only the low 64 bits are kept. */
  isTruncated(variable: Variable): boolean {
    const facts = this.#variableFacts.get(variable);
    return facts !== undefined && isBig(facts) && !bigTypeOf(facts);
  }

  /** The name of a constant, which is declared once however often it is asked for. */
  constant(hint: string, declare: (name: string) => string): string {
    const key = declare('');
    let name = this.#constants.get(key);
    if (name === undefined) {
      this.#constants.set(key, (name = this.names.fresh(hint)));
      this.constants.push(declare(name));
    }
    return name;
  }

  /** The name of a message for `checks.fail`. */
  message(hint: string, code: string, text: string): string {
    const literal = stringLiteral(`${code} ${this.noun} ${this.name}: ${text}`);
    return this.constant(hint, (name) => `const char* const ${name} = ${literal};`);
  }
}
