// Names from the source become identifiers that mean nothing else to the compiler.

const keywords = `alignas alignof and and_eq asm auto bitand bitor bool break case catch char class
  co_await co_return co_yield compl concept const const_cast consteval constexpr constinit continue
  contract_assert decltype default delete do double dynamic_cast else enum explicit export extern
  false float for friend goto if import inline int long module mutable namespace new noexcept not
  not_eq nullptr operator or or_eq private protected public register reinterpret_cast requires
  restrict return short signed sizeof static static_assert static_cast struct switch template this
  thread_local throw true try typedef typeid typename typeof union unsigned using virtual void
  volatile while xor xor_eq`;
const macros = 'assert defined errno i386 linux math_errhandling offsetof stderr stdin stdout unix';
/** Global names that are not functions, and so cannot be overloaded, and those that our own code uses. */
const globals = `blockDim blockIdx checks cub dim3 gridDim half half2 js main printf std threadIdx thrust
  uint ulong ushort warpSize`;

const reserved = new Set(`${keywords} ${macros} ${globals}`.split(/\s+/));
/** Types, CUDA's own prefixes, and anything in the capitals of a macro. */
const looksReserved =
  /_t$|^u?(char|short|int|long|longlong|float|double)\d|^(cuda|cu[A-Z]|CU|nv|NV|va_|libraryProperty)|^[A-Z][A-Z\d_]*$|^(M|FP)_/;

const longest = 64;

/** No header declares a name that ends in one underscore and does not begin with one. */
export function identifierFor(name: string): string {
  const words = name.slice(0, longest).match(/[A-Za-z\d]+/g) ?? [];
  const plain = words.join('_').replace(/^(?![A-Za-z])/, 'v');
  return reserved.has(plain) || looksReserved.test(plain) ? `${plain}_` : plain;
}

/** Gives each thing an identifier of its own. */
export class Names {
  readonly #given = new Map<object, string>();
  readonly #taken = new Set<string>();
  readonly #counts = new Map<string, number>();

  fresh(wanted: string): string {
    const base = identifierFor(wanted);
    let name = base;
    while (this.#taken.has(name)) {
      const count = (this.#counts.get(base) ?? 1) + 1;
      this.#counts.set(base, count);
      name = identifierFor(`${base}_${count}`);
    }
    this.#taken.add(name);
    return name;
  }

  of(thing: { readonly name: string }): string {
    const name = this.#given.get(thing) ?? this.fresh(thing.name || 'array');
    this.#given.set(thing, name);
    return name;
  }
}
