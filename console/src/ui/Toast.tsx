import { useStore } from "../state/store";
import { toast } from "../state/toasts";
import { Icon } from "./Icon";
import { Untrusted } from "./Untrusted";

export function Toast() {
  const shown = useStore(toast);
  return (
    <div class="toasts" aria-live="polite">
      {shown && (
        <div class={shown.failed ? "toast failed" : "toast"}>
          <Untrusted block text={shown.text} />
          <button type="button" aria-label="Dismiss" onClick={() => toast.set(undefined)}>
            <Icon name="close" />
          </button>
        </div>
      )}
    </div>
  );
}
