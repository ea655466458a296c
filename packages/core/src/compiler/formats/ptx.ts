import { type Parameter, unknownParameter } from '../parameter.js';
import { type Contents, invalidCode } from './contents.js';

const commentsAndStrings = /\/\/.*|\/\*[^]*?(?:\*\/|$)|"[^"\n]*"/g;
const entries = /(\.weak\s+|\.extern\s+)?\.entry\s+([\w$%]+)\s*(?:\(([^()]*)\))?/g;
const visibleFunctions = /\.visible\s+\.func\s*(?:\([^()]*\)\s*)?([\w$%]+)/g;
const visibleVariables =
  /\.visible\s+\.(?:global|const)\s+(?:\.\S+\s+|\d+\s+)*([A-Za-z_$%][\w$]*)/g;

function readParameter(declaration: string): Parameter {
  // Textures, samplers and surfaces have no width, and are passed as handles.
  const [, kind = 'b', bits = '64'] = /\.([bfsu])(8|16|32|64|128)\b/.exec(declaration) ?? [];
  const width = Number(bits) / 8;
  const length = /\[\s*(\d+)\s*\]/.exec(declaration)?.[1];
  if (length !== undefined) {
    const alignment = Number(/\.align\s+(\d+)/.exec(declaration)?.[1] ?? width);
    return { type: 'struct', size: width * Number(length), alignment };
  }
  if (/\.ptr\b/.test(declaration)) return { type: 'unknown*', size: width, alignment: width };
  if (kind === 'b') return unknownParameter(width);
  return { type: `${kind === 'f' ? 'float' : 'integer'}${bits}`, size: width, alignment: width };
}

export function readPtx(text: string): Contents {
  const code = text.replace(commentsAndStrings, ' ');
  if (!/^\s*\.version\s/.test(code)) throw invalidCode('PTX must begin with a .version directive');
  const count = (character: string): number => code.split(character).length;
  if (count('(') !== count(')') || count('{') !== count('}')) {
    throw invalidCode('The PTX is cut short: a bracket is left open');
  }
  const kernels = Array.from(code.matchAll(entries))
    .filter(([, linkage]) => !linkage?.startsWith('.extern'))
    .map(([, linkage, symbol = '', list = '']) => ({
      symbol,
      weak: linkage !== undefined,
      parameters: list.trim() ? list.split(',').map(readParameter) : [],
    }));
  const others = [...code.matchAll(visibleFunctions), ...code.matchAll(visibleVariables)];
  return {
    // A kernel that is used before its body is declared twice.
    kernels: [...new Map(kernels.map((kernel) => [kernel.symbol, kernel])).values()],
    exclusiveSymbols: [...new Set(others.map(([, symbol = '']) => symbol))],
    relocatable: true,
  };
}

/** PTX as its assembler takes it: in ASCII even in comments, and without a C string's terminator. */
export function encodePtx(text: string): Uint8Array {
  return new TextEncoder().encode(
    text
      .replaceAll('\0', '')
      .replaceAll(/\r\n?/g, '\n')
      .replaceAll(/\P{ASCII}/gu, '?'),
  );
}
