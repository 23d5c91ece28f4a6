import { useLayoutEffect, useState } from "preact/hooks";

/** A value that outlives components, and redraws those that use it. */
export class Store<T> {
  #listeners = new Set<(value: T) => void>();
  #value: T;

  constructor(value: T) {
    this.#value = value;
  }

  get value() {
    return this.#value;
  }

  set(value: T) {
    this.#value = value;
    for (const listener of this.#listeners) listener(value);
  }

  /** Calls `listener` now and at each change, until the returned function is called. */
  watch(listener: (value: T) => void) {
    this.#listeners.add(listener);
    listener(this.#value);
    return () => void this.#listeners.delete(listener);
  }
}

export function useStore<T>(store: Store<T>) {
  const [, setValue] = useState(store.value);
  useLayoutEffect(() => store.watch(setValue), [store]);
  return store.value;
}
