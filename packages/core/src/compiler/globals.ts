// The variables of loaded code, by name.
import { demangle } from '@cuda-ts/bindings/support';
import { show, withCode } from '../common/errors.js';
import type { Context } from '../context/context.js';
import type { Image } from '../context/module.js';
import { borrow } from '../views/borrowed.js';
import { type DType, elementType } from '../views/dtype.js';
import { denseLayout, type Shape } from '../views/layout.js';
import { Region } from '../views/region.js';
import { viewedRegion } from '../views/sources.js';
import { ImportedView, StridedMemoryView } from '../views/view.js';
import { normalizeName } from './names.js';
import { type CodeParts, unitsOf } from './parts.js';

/** Options of {@link ObjectCode.getGlobal}. */
export interface GlobalOptions<D extends DType = DType> {
  /** Each device has its own copy of a variable. By default, device 0. */
  readonly device?:
    | {
        /** As a {@link Device} has it. */
        readonly ordinal: number;
      }
    | undefined;
  /** Compiled code does not tell a variable's type. By default, `'uint8'`. */
  readonly dtype?: D | undefined;
  /** By default, one axis over all of it. */
  readonly shape?: Shape | undefined;
}

interface Variable {
  readonly name: string;
  readonly symbol: string;
}

/** What the compiler puts around a name that other units are not to see. */
const hiding = /^_INTERNAL_\w+::|\(anonymous namespace\)::/g;
/** String literals, and the tables of CUDA's own functions. */
const compilersOwn = /^(\$|__cudart_|__nv_|__unnamed_)/;

function variablesOf(parts: CodeParts): Variable[] {
  const symbols = unitsOf(parts).flatMap((unit) => unit.flatMap(({ globals }) => globals));
  return [...new Set(symbols)].map((symbol) => ({
    symbol,
    name: (symbol.startsWith('_Z') && demangle(symbol)?.replaceAll(hiding, '')) || symbol,
  }));
}

function notFound(message: string): RangeError {
  return withCode('ERR_GLOBAL_NOT_FOUND', new RangeError(message));
}

function miss(name: string, variables: readonly Variable[]): RangeError {
  const names = variables.map((each) => each.name).filter((each) => !compilersOwn.test(each));
  return notFound(
    `There is no variable ${show(name)}. The code has ${names.sort().join(', ') || 'none'}. ` +
      "To have a template's instance compiled, name it: compile('cubin', { nameExpressions: ['&table<float>'] })",
  );
}

/** A fatbin can have other symbols for each architecture, so the driver has the last word. */
function locate(
  parts: CodeParts,
  image: Image,
  context: Context,
  name: string,
): { address: bigint; byteLength: number } {
  const variables = variablesOf(parts);
  const wanted = normalizeName(name);
  const exact = variables.filter(({ symbol }) => symbol === name);
  const named = variables.filter((each) => normalizeName(each.name) === wanted);
  const found = (exact.length > 0 ? exact : named).flatMap(({ symbol }) => {
    const place = image.variable(context, symbol);
    return place ? [{ ...place, symbol }] : [];
  });
  const [only, another] = found;
  if (!only) throw miss(name, variables);
  if (!another) return only;
  const symbols = found.map(({ symbol }) => symbol).join(', ');
  throw notFound(`Several variables are called ${show(name)}. Ask for one of ${symbols}`);
}

export function viewOfGlobal<D extends DType>(
  parts: CodeParts,
  image: Image,
  context: Context,
  { name, dtype, shape }: GlobalOptions<D> & { readonly name: string },
): ImportedView<D> {
  const { address, byteLength } = locate(parts, image, context, name);
  const release = image.retain();
  let lent: ReturnType<typeof borrow> | undefined;
  try {
    const memory = { address, ordinal: context.gpu.ordinal, release };
    lent = borrow('cuda', memory, denseLayout([byteLength], 1), 1);
    const bytes = new Region(lent.source, elementType('dtype', 'uint8'), lent.layout, false);
    const options = {
      ...(dtype !== undefined && { dtype }),
      ...(shape !== undefined && { shape }),
    };
    return new ImportedView(viewedRegion(new StridedMemoryView(bytes), options));
  } catch (error) {
    if (lent) lent.source.owner.close();
    else release();
    throw error;
  }
}
