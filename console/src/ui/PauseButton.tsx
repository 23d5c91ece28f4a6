import { pause, resume, usePaused } from "../state/pauses";
import { spellOut } from "../text/invisible";
import { Button } from "./Button";

export function PauseButton({ kind, name }: { kind: "server" | "caller"; name: string }) {
  const target = `${kind} ${name}`;
  const [verb, act] = usePaused(target) ? ["Resume", resume] : ["Pause", pause];
  return (
    <Button class="small" needs="admin" label={`${verb} ${spellOut(target)}`} onClick={() => act(target)}>
      {verb} {kind}
    </Button>
  );
}
