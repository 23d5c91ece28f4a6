// Choices that a seed repeats.
import { createHash } from "node:crypto";

export class Random {
  #drawn = 0;

  constructor(seed) {
    this.seed = seed;
  }

  /** Choices of its own for each actor, so that the order in which they run changes none. */
  for(actor) {
    return new Random(`${this.seed}/${actor}`);
  }

  below(bound) {
    return createHash("sha256").update(`${this.seed}:${this.#drawn++}`).digest().readUInt32BE() % bound;
  }

  oneIn(count) {
    return this.below(count) === 0;
  }

  pick(items) {
    return items[this.below(items.length)];
  }

  shuffled(items) {
    const rest = [...items];
    return items.map(() => rest.splice(this.below(rest.length), 1)[0]);
  }
}
