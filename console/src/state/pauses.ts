// A target is "all", "server NAME" or "caller NAME".
import { api } from "../api/client";
import { overview } from "./overview";
import { useStore } from "./store";

export const pause = (target: string) => api("post", "/pauses", { body: { target } });
export const resume = (target: string) => api("delete", "/pauses", { query: { target } });

export function usePaused(target: string) {
  return useStore(overview)?.pauses.some(({ paused }) => paused === target) ?? false;
}
