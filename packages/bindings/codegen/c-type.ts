/** The scalar kinds of native/call/scalar.h. */
export type Kind =
  | 'Int8'
  | 'Uint8'
  | 'Int16'
  | 'Uint16'
  | 'Int32'
  | 'Uint32'
  | 'Int64'
  | 'Uint64'
  | 'Size'
  | 'Float32'
  | 'Float64'
  | 'Address';

/** C's own types, on 64-bit Linux. */
export const builtinKinds: Record<string, Kind> = {
  char: 'Int8',
  'signed char': 'Int8',
  'unsigned char': 'Uint8',
  short: 'Int16',
  'unsigned short': 'Uint16',
  int: 'Int32',
  'unsigned int': 'Uint32',
  long: 'Int64',
  'unsigned long': 'Uint64',
  'long long': 'Int64',
  'unsigned long long': 'Uint64',
  size_t: 'Size',
  float: 'Float32',
  double: 'Float64',
};

export interface CType {
  base: string;
  /** Whether the base is const. */
  isConst: boolean;
  pointers: number;
  isArray: boolean;
}

/** Takes apart a type as clang prints it, such as `const char *const *`. */
export function parseType(spelling: string): CType {
  const parts = /^(const )?([\w ]+?) ?((?:\*(?:const)? ?)*)(\[\d+\])?$/.exec(spelling);
  if (!parts?.[2]) throw new Error(`The type "${spelling}" is of a form that is not understood`);
  return {
    base: parts[2],
    isConst: parts[1] !== undefined,
    pointers: parts[3]?.match(/\*/g)?.length ?? 0,
    isArray: parts[4] !== undefined,
  };
}
