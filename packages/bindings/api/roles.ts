// What a prototype or a struct cannot say about its pointers. Strings name sibling parameters or
// fields, unless they are said to be C types or enumerators.

/** A C type. An array may end early, at the first element that equals the constant `until`. */
export type TypeSpec = string | { type: string; until: string };

/** A C type for each enumerator, or null for one that is refused. */
export type TypeTable = Record<string, TypeSpec | null>;

interface Pointer {
  /** What it points to, in place of the declared type. */
  of?: TypeSpec;
  /** The enum that says which member is meant, in the unions that it leads to. */
  key?: string;
}

/** One value, or a string, that the call reads. */
export interface InRole extends Pointer {
  role: 'in';
  optional?: true;
}

/** One value that the call writes. What a failed call writes goes on the error. */
export interface OutRole extends Pointer {
  role: 'out' | 'inOut';
  optional?: true;
  written?: 'on failure' | 'always';
  /** It may write up to this many, of which the first is returned. */
  room?: number;
}

/** An array whose length is in `count`, which is filled in. Several arrays may share a count. */
export interface ArrayRole extends Pointer {
  role: 'array';
  count: string;
  shorterBy?: number;
  optional?: true;
  /** The call also writes it. */
  returned?: true;
}

/** PTX, a cubin or the like. Without a `count` it describes its own length. */
export interface CodeRole {
  role: 'code';
  count?: string;
}

/**
 * An output array or text, which the bindings allocate. Unless something else gives its length, the
 * function is first called with none, and reports in `count` what it needs.
 */
export interface ListRole extends Pointer {
  role: 'list';
  count?: string;
  /** The capacity to start with, or `'given'` if the caller passes it. */
  reserve?: number | 'given';
  /** Where the function is told the capacity, if that is not `count`. */
  capacity?: string;
  /** A function that reports the length, given the same handle. */
  sizedBy?: string;
}

/** An output array that the library owns. It is copied. */
export interface BorrowedRole extends Pointer {
  role: 'borrowed';
  count: string;
  /** The count is an input in its own right. */
  countGiven?: true;
}

/** A buffer or an address, which the call reads or writes before it returns. */
export interface HostRole {
  role: 'host';
  length: string;
  offset?: string;
  /** For rows of `length` bytes: how many, and how far apart. */
  rows?: { count: string; pitch: string };
}

/** How to ask whether a call will take its scalars from the host. */
export interface PointerMode {
  /**
   * A function of `handle` and an output, or with `attribute` one in the form of cuBLASLt's. Without
   * one, `handle` is the mode itself.
   */
  getter?: string;
  handle: string;
  attribute?: string;
  /** The attribute that holds the scalars' type. */
  typeAttribute?: string;
  /** The enumerators that mean the host. */
  host: string[];
}

/**
 * A scalar from JavaScript, or else an address. One that is typed and only read is a value. Any
 * other is bytes, which a call may write. Without a `mode` it is always on the host.
 */
export interface ScalarRole {
  role: 'scalar';
  mode?: PointerMode;
  /** It is only written. If it is typed, null then asks for it as the result. */
  returned?: true;
  /** The sibling that holds its type, if that is not named after it as `alphaType` is. */
  typedBy?: string;
  /** It is this many scalars. */
  length?: number;
}

/** A value whose type depends on the enum `key`. An `'inline'` one sits in the pointer itself. */
export interface AttributeRole {
  role: 'attribute';
  direction: 'in' | 'out' | 'inline';
  key: string;
  types: TypeTable;
  /** Where its size in bytes is stated. */
  size?: string;
}

/** An output for each element of the array `keys`. */
export interface AttributesRole {
  role: 'attributes';
  keys: string;
  types: TypeTable;
  sizes?: string;
}

/** The value of each JIT option in the array `keys`: a number in a pointer's place, or as listed. */
export interface OptionValuesRole {
  role: 'optionValues';
  keys: string;
  floats?: string[];
  addresses?: string[];
  /** For each option that is a log, the option that states its size. */
  logs?: Record<string, string>;
  /** For each option that is a count, the options with the arrays that it counts. */
  counts?: Record<string, string[]>;
}

/** The arguments of the kernel that is in the first of `kernel` to be set. */
export interface KernelArgumentsRole {
  role: 'kernelArguments';
  kernel: string[];
}

/** A function that the library calls later, from any thread, with `userData`. */
export interface CallbackRole {
  role: 'callback';
  userData: string;
  /**
   * - `'queued'`: called once, for certain.
   * - `'in stream'`: called once unless the context faults, or by a graph if `stream` is capturing.
   * - `'destructor'`: called once, some day.
   * - `'registered'`: called until the handle that the function is `keptBy` is released.
   * - `'in graph'`: called for as long as any copy of a graph lives.
   */
  life: 'queued' | 'in stream' | 'destructor' | 'registered' | 'in graph';
  stream?: string;
}

export type Role =
  | InRole
  | OutRole
  | ArrayRole
  | CodeRole
  | ListRole
  | BorrowedRole
  | HostRole
  | ScalarRole
  | AttributeRole
  | AttributesRole
  | OptionValuesRole
  | KernelArgumentsRole
  | CallbackRole
  /** A raw address: memory on the device or in use after the call returns, or a C function. */
  | { role: 'address' }
  /** A string that the library may read at any later time. Each distinct one is kept for good. */
  | { role: 'permanentText' }
  /** Always this value, and so not an argument. */
  | { role: 'constant'; value: number }
  /** A function from a block size to bytes, which is called before the call returns. */
  | { role: 'sizeFunction' }
  /** A callback that answers whether to cancel. It cannot wait for JavaScript, so it reads a flag. */
  | { role: 'cancelFlag'; userData: string }
  /** No padding despite its name, or of another type, or a union's, or a handle `or` another. */
  | { role: 'value'; type?: string; key?: string; or?: string }
  /** A handle that this function follows without a check, though others take null. */
  | { role: 'neverNull' }
  /** The last field, which runs on for `count` bytes. The struct is given `size` bytes in all. */
  | { role: 'openEnded'; count: string; size: number };

export const output: Role = { role: 'out' };
export const input: Role = { role: 'in' };
export const optional: Role = { role: 'in', optional: true };
export const inOut: Role = { role: 'inOut' };
export const onFailure: Role = { role: 'out', written: 'on failure' };
export const always: Role = { role: 'out', written: 'always' };
export const address: Role = { role: 'address' };
export const neverNull: Role = { role: 'neverNull' };
/** An output that tells nothing. */
export const ignored: Role = { role: 'constant', value: 0 };
/** Declared as an enum, but any of its values may be combined. */
export const flags: Role = { role: 'value', type: 'unsigned int' };
export const keyedBy = (key: string): Role => ({ role: 'value', key });

type Details<T> = Partial<Omit<T, 'role'>>;

export function array(count: string, details: Details<ArrayRole> = {}): Role {
  return { role: 'array', count, ...details };
}

export function list(count: string, details: Details<ListRole> = {}): Role {
  return { role: 'list', count, ...details };
}

/** A name or a version, in a `char` buffer. */
export const text = (count: string): Role => list(count, { reserve: 256 });

export const fetchedText = (sizedBy: string): Role => ({ role: 'list', sizedBy });
export const fetchedBytes = (sizedBy: string): Role => ({
  role: 'list',
  sizedBy,
  of: 'unsigned char',
});

export function host(length: string, details: Details<HostRole> = {}): Role {
  return { role: 'host', length, ...details };
}

export function scalar(mode?: PointerMode, details: Details<ScalarRole> = {}): Role {
  return { role: 'scalar', ...(mode && { mode }), ...details };
}

export function attribute(
  direction: AttributeRole['direction'],
  key: string,
  types: TypeTable,
  size?: string,
): Role {
  return { role: 'attribute', direction, key, types, ...(size && { size }) };
}

export const argumentsOf = (...kernel: string[]): Role => ({ role: 'kernelArguments', kernel });

export function callback(life: CallbackRole['life'], userData = 'userData', stream?: string): Role {
  return { role: 'callback', life, userData, ...(stream && { stream }) };
}

/** A table whose keys, which are enumerators, all start with `prefix`. */
export function named<T>(prefix: string, table: Record<string, T>): Record<string, T> {
  return Object.fromEntries(Object.entries(table).map(([key, value]) => [prefix + key, value]));
}
