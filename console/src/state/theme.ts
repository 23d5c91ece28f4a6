import { saved } from "./saved";
import { Store } from "./store";

const choice = saved("theme");
const prefersDark = matchMedia("(prefers-color-scheme: dark)");
const system = () => (prefersDark.matches ? "dark" : "light");
const chosen = () => choice.get() ?? system();

export const theme = new Store(chosen());
theme.watch((name) => (document.documentElement.dataset.theme = name));
prefersDark.addEventListener("change", () => theme.set(chosen()));

/** Toggling back to the system's theme follows the system again. */
export function toggleTheme() {
  const next = theme.value === "dark" ? "light" : "dark";
  choice.set(next === system() ? undefined : next);
  theme.set(next);
}
