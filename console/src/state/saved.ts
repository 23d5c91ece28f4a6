/** A string in localStorage, or in memory where the browser forbids that. */
export function saved(name: string) {
  const key = `callgate.${name}`;
  let fallback: string | undefined;
  return {
    get() {
      try {
        return localStorage.getItem(key) ?? fallback;
      } catch {
        return fallback;
      }
    },
    set(value: string | undefined) {
      try {
        if (value === undefined) localStorage.removeItem(key);
        else localStorage.setItem(key, value);
      } catch {
        fallback = value;
      }
    },
  };
}
