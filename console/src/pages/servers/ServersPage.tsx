import { Fragment } from "preact";
import { api } from "../../api/client";
import type { Server } from "../../api/types";
import { useCallers } from "../../api/useCallers";
import { everyFewSeconds, useLoad } from "../../api/useLoad";
import { newsIn } from "../../state/overview";
import { usePaused } from "../../state/pauses";
import { link, replace } from "../../state/route";
import { Badge, type Tone } from "../../ui/Badge";
import { anyOf, SelectField } from "../../ui/Fields";
import { PageHead } from "../../ui/Layout";
import { Loaded } from "../../ui/Loaded";
import { NoSuchServer } from "../../ui/NoSuchServer";
import { Paged } from "../../ui/Paged";
import type { PageProps } from "../props";
import { Connections } from "./Connections";
import { Details } from "./Details";
import { Groups } from "./Groups";
import { Scan } from "./Scan";

const HEALTH: Record<Server["health"], [Tone, string]> = {
  up: ["good", "Up"],
  down: ["bad", "Down"],
  unknown: ["plain", "Not used yet"],
};

const load = (signal: AbortSignal) =>
  Promise.all([api("get", "/servers", { signal }), api("get", "/groups", { signal })]);

function Tile({ server: { name, health, shadow }, open }: { server: Server; open: boolean }) {
  const [tone, word] = HEALTH[health];
  const paused = usePaused(`server ${name}`);
  return (
    <a class="card choice" href={link("servers", name)} aria-current={open}>
      <strong class="clamp">{name}</strong>
      <span class="row">
        <Badge tone={tone}>{word}</Badge>
        {paused && <Badge tone="warn">Paused</Badge>}
        {shadow && <Badge tone="info">Shadow</Badge>}
      </span>
    </a>
  );
}

export function ServersPage({ route, overview }: PageProps) {
  const loading = useLoad(load, everyFewSeconds, overview.policies);
  const callers = useCallers().data ?? [];
  const servers = loading.data?.[0] ?? [];
  const open = route.item === undefined ? servers[0] : servers.find(({ name }) => name === route.item);
  const caller = route.query.get("caller") ?? (callers.length === 1 ? callers.join() : "");
  return (
    <>
      <PageHead
        title="Servers"
        actions={
          callers.length > 1 && (
            <SelectField
              label="For the caller"
              options={anyOf(callers)}
              value={caller}
              onChange={(name) => replace(link("servers", open?.name, { caller: name }))}
            />
          )
        }
      >
        What each offers, and what a call would get now.
      </PageHead>
      <Loaded from={loading}>
        {([, groups]) => (
          <>
            <Paged items={servers} size={18}>
              {(page) => (
                <nav class="tiles" aria-label="Servers">
                  {page.map((server) => (
                    <Tile key={server.name} server={server} open={server === open} />
                  ))}
                </nav>
              )}
            </Paged>
            {open ? (
              <Fragment key={open.name}>
                <Details server={open} groups={groups} />
                {open.credentials === "connected" && <Connections server={open.name} />}
                <Scan server={open.name} caller={caller} news={newsIn(overview)} onScanned={loading.reload} />
              </Fragment>
            ) : (
              <NoSuchServer hasOthers={servers.length > 0} />
            )}
            {servers.length > 0 && <Groups groups={groups} />}
          </>
        )}
      </Loaded>
    </>
  );
}
