import { api } from "../api/client";
import { overview } from "../state/overview";
import { useStore } from "../state/store";
import { spellOut } from "../text/invisible";
import { Button } from "./Button";

export const pause = (target: string) => api("post", "/pauses", { body: { target } });
export const resume = (target: string) => api("delete", "/pauses", { query: { target } });

export function usePaused(target: string) {
  return useStore(overview)?.pauses.some(({ paused }) => paused === target) ?? false;
}

export function PauseButton({ kind, name }: { kind: "server" | "caller"; name: string }) {
  const target = `${kind} ${name}`;
  const [verb, act] = usePaused(target) ? ["Resume", resume] : ["Pause", pause];
  return (
    <Button
      class="small"
      needs="admin"
      deliberate
      label={`${verb} ${spellOut(target)}`}
      onClick={() => act(target)}
    >
      {verb} {kind}
    </Button>
  );
}
