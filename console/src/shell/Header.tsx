import type { User } from "../api/types";
import { drafts } from "../state/drafts";
import { pause, usePaused } from "../state/pauses";
import { link } from "../state/route";
import { signOut } from "../state/session";
import { useStore } from "../state/store";
import { theme, toggleTheme } from "../state/theme";
import { number, sentence } from "../text/format";
import { Button } from "../ui/Button";
import { Icon } from "../ui/Icon";
import { Untrusted } from "../ui/Untrusted";
import { PAGES } from "./pages";

/** It never turns into Resume, so a second click in a hurry cannot undo the first. */
function EmergencyStop() {
  const stopped = usePaused("all");
  return (
    <Button
      class={stopped ? "stop engaged" : "stop"}
      needs="admin"
      whyNot={stopped && "All calls are paused already."}
      onClick={() => pause("all")}
    >
      <Icon name="stop" />
      {stopped ? "Stopped" : "Emergency stop"}
    </Button>
  );
}

export function Header({ user, page, pending }: { user: User; page: string; pending: number }) {
  const dark = useStore(theme) === "dark";
  const unsaved = useStore(drafts).size > 0;
  return (
    <header class="header">
      <a class="brand" href={link("approvals")}>
        <img src="./icon.svg" alt="" width={24} height={24} />
        callgate
      </a>
      <nav aria-label="Pages">
        {PAGES.map(({ name }) => (
          <a key={name} href={link(name)} aria-current={name === page ? "page" : undefined}>
            <Icon name={name} />
            {sentence(name)}
            {name === "approvals" && pending > 0 && <span class="count">{number(pending)}</span>}
            {name === "policy" && unsaved && (
              <span class="dot warn" role="img" aria-label="with unsaved changes" />
            )}
          </a>
        ))}
      </nav>
      <span class="user">
        <Untrusted text={user.name} /> {user.name !== user.level && <span class="muted">{user.level}</span>}
      </span>
      <Button class="quiet" label={dark ? "Use the light theme" : "Use the dark theme"} onClick={toggleTheme}>
        <Icon name={dark ? "sun" : "moon"} />
      </Button>
      <Button class="quiet" label="Sign out" onClick={signOut}>
        <Icon name="leave" />
      </Button>
      <EmergencyStop />
    </header>
  );
}
