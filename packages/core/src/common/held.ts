/** Something that ends once it is closed and nothing retains it. */
export abstract class Held {
  closed = false;
  #holders = 1;

  protected abstract end(): void;

  retain(): () => void {
    this.#holders++;
    return () => this.#letGo();
  }

  close(): void {
    if (this.closed) return;
    this.closed = true;
    this.#letGo();
  }

  #letGo(): void {
    if (--this.#holders === 0) this.end();
  }
}
