// A toast is about the person's latest action, so their next one takes it away.
import { Store } from "./store";

const SHOWN_MS = 5000;
const FAILURE_SHOWN_MS = 15_000;

export const toast = new Store<{ text: string; failed: boolean } | undefined>(undefined);

function show(text: string, failed: boolean) {
  const shown = { text, failed };
  toast.set(shown);
  setTimeout(
    () => {
      if (toast.value === shown) toast.set(undefined);
    },
    failed ? FAILURE_SHOWN_MS : SHOWN_MS,
  );
}

export const tell = (text: string) => show(text, false);
export const complain = (text: string) => show(text, true);

function dismiss({ target }: Event) {
  if (toast.value && !(target instanceof Element && target.closest(".toast"))) toast.set(undefined);
}
for (const action of ["click", "beforeinput", "change", "hashchange"])
  addEventListener(action, dismiss, true);
