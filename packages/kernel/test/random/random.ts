/** The same choices for the same seed. */
export class Random {
  #state;

  constructor(seed) {
    this.#state = Math.imul(seed, 0x2c1b3c6d) ^ 0x5bd1e995;
  }

  fraction() {
    let bits = (this.#state = (this.#state + 0x9e3779b9) | 0);
    bits = Math.imul(bits ^ (bits >>> 16), 0x85ebca6b);
    bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
    return ((bits ^ (bits >>> 16)) >>> 0) / 2 ** 32;
  }

  below(count) {
    return Math.floor(this.fraction() * count);
  }

  chance(probability) {
    return this.fraction() < probability;
  }

  /** An item, or a word of a text. */
  pick(items) {
    const all = typeof items === 'string' ? items.split(' ') : items;
    return all[this.below(all.length)];
  }

  times(least, most, make) {
    return Array.from({ length: least + this.below(most - least + 1) }, (_, i) => make(i));
  }

  /** Calls one of several `[weight, make]`. A weight of `false` is 0. */
  oneOf(...choices) {
    let left = this.fraction() * choices.reduce((sum, [weight]) => sum + Number(weight), 0);
    return choices.find(([weight]) => (left -= Number(weight)) < 0)[1]();
  }
}
