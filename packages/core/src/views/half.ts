/** A 16-bit binary floating-point format. Node 20 has no native support for float16 or bfloat16. */
class HalfFormat {
  readonly #one: number;
  readonly #lowestExponent: number;
  readonly #infinity: number;

  constructor(fractionBits: number) {
    this.#one = 2 ** fractionBits;
    this.#lowestExponent = 2 - 2 ** (14 - fractionBits);
    this.#infinity = 0x8000 - this.#one;
  }

  /** Rounds once, to nearest and ties to even. Undefined if a finite value is too large. */
  encode(value: number): number | undefined {
    if (Number.isNaN(value)) return 0x7fff;
    const sign = value < 0 || Object.is(value, -0) ? 0x8000 : 0;
    const magnitude = Math.abs(value);
    if (magnitude === Infinity) return sign + this.#infinity;

    // Next to a power of two log2 may be one too high, where the value rounds up to that power.
    const exponent = Math.max(Math.floor(Math.log2(magnitude)), this.#lowestExponent);
    const exact = (magnitude / 2 ** exponent) * this.#one;
    const nearest = Math.round(exact);
    const significand = nearest - exact === 0.5 ? nearest - (nearest % 2) : nearest;
    const bits = (exponent - this.#lowestExponent) * this.#one + significand;
    return bits < this.#infinity ? sign + bits : undefined;
  }

  decode(bits: number): number {
    const sign = bits >= 0x8000 ? -1 : 1;
    const magnitude = bits % 0x8000;
    if (magnitude >= this.#infinity) return magnitude === this.#infinity ? sign * Infinity : NaN;
    const steps = Math.max(Math.floor(magnitude / this.#one) - 1, 0);
    return sign * (magnitude / this.#one - steps) * 2 ** (steps + this.#lowestExponent);
  }
}

export const float16 = new HalfFormat(10);
export const bfloat16 = new HalfFormat(7);
