import type { ComponentChildren } from "preact";
import { useEffect, useErrorBoundary, useLayoutEffect, useRef } from "preact/hooks";
import type { User } from "../api/types";
import { followOverview, overview } from "../state/overview";
import { route } from "../state/route";
import { useStore } from "../state/store";
import { sentence } from "../text/format";
import { Button } from "../ui/Button";
import { Empty } from "../ui/Layout";
import { Spinner } from "../ui/Loaded";
import { Failure } from "../ui/Notice";
import { Untrusted } from "../ui/Untrusted";
import { Announcer } from "./Announcer";
import { Banners } from "./Banners";
import { Header } from "./Header";
import { keepFocus } from "./keepFocus";
import { PAGES } from "./pages";

/** A page that fails must not take the emergency stop with it. */
function Contained({ children }: { children: ComponentChildren }) {
  const [error, retry] = useErrorBoundary(reportError) as [unknown, () => void];
  return error ? (
    <Failure error={error} actions={<Button onClick={retry}>Try again</Button>} />
  ) : (
    <>{children}</>
  );
}

export function Frame({ user }: { user: User }) {
  const here = useStore(route);
  const live = useStore(overview);
  const main = useRef<HTMLElement>(null);
  const page = PAGES.find(({ name }) => name === here.page);
  const pending = live?.pending ?? 0;

  useEffect(followOverview, []);
  useLayoutEffect(() => (main.current ? keepFocus(main.current) : undefined), []);
  // Other effects wait for a paint, which a background tab does not get.
  useLayoutEffect(() => {
    document.title = `${pending > 0 ? `(${pending}) ` : ""}${page ? sentence(page.name) : "Not found"} · callgate`;
  }, [page, pending]);
  useLayoutEffect(() => {
    scrollTo(0, 0);
  }, [page]);

  return (
    <>
      <button type="button" class="button skip" onClick={() => main.current?.focus()}>
        Skip to the content
      </button>
      <Header user={user} page={here.page} pending={pending} />
      <main ref={main} class="page stack" tabIndex={-1}>
        <Banners page={here.page} />
        <Contained key={here.page}>
          {!page ? (
            <Empty icon="close" title="No such page">
              Choose one from the menu.
            </Empty>
          ) : live ? (
            <page.View route={here} overview={live} />
          ) : (
            <Spinner />
          )}
        </Contained>
      </main>
      <footer class="muted">
        Signed in as <Untrusted text={user.name} /> · callgate {live?.version} ·{" "}
        <a href="./licenses.txt">Licences</a>
      </footer>
      <Announcer />
    </>
  );
}
