import { Store } from "./store";

const SHOWN_MS = 5000;

export const toast = new Store<{ text: string; failed: boolean } | undefined>(undefined);

export function tell(text: string) {
  const shown = { text, failed: false };
  toast.set(shown);
  setTimeout(() => {
    if (toast.value === shown) toast.set(undefined);
  }, SHOWN_MS);
}

/** Stays until it is dismissed or replaced. */
export function complain(text: string) {
  toast.set({ text, failed: true });
}
