import { api } from "../../api/client";
import type { Server } from "../../api/types";
import { everyFewSeconds, useLoad } from "../../api/useLoad";
import { usePaused } from "../../state/pauses";
import { link } from "../../state/route";
import { number } from "../../text/format";
import { Badge, type Tone } from "../../ui/Badge";
import { Fact } from "../../ui/Facts";
import { Empty, PageHead } from "../../ui/Layout";
import { Loaded } from "../../ui/Loaded";
import { Paged } from "../../ui/Paged";
import { PauseButton } from "../../ui/PauseButton";
import { Untrusted } from "../../ui/Untrusted";
import type { PageProps } from "../props";
import { Scan } from "./Scan";

const HEALTH: Record<Server["health"], [Tone, string]> = {
  up: ["good", "Up"],
  down: ["bad", "Down"],
  unknown: ["plain", "Not used yet"],
};

const load = (signal: AbortSignal) => api("get", "/servers", { signal });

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

function Details({ name, url, upstream, policy, requests, failures }: Server) {
  return (
    <section class="card stack" aria-label="Server">
      <div class="row">
        <h2 class="grow subject">{name}</h2>
        <a class="button small" href={link("activity", undefined, { server: name })}>
          See calls
        </a>
        <PauseButton kind="server" name={name} />
      </div>
      <dl class="facts loose">
        <Fact name="Clients connect to">
          {url === null ? "Standard input" : <Untrusted mono text={url} />}
        </Fact>
        <Fact name="Upstream">
          <Untrusted mono text={upstream} />
        </Fact>
        <Fact name="Policy">
          <a href={link("policy", name)}>
            <Untrusted mono text={policy} />
          </a>
        </Fact>
        <Fact name="Open requests">{number(requests)}</Fact>
        <Fact name="Failures">{number(failures)}</Fact>
      </dl>
    </section>
  );
}

export function ServersPage({ route }: PageProps) {
  const loading = useLoad(load, everyFewSeconds);
  const open =
    route.item === undefined ? loading.data?.[0] : loading.data?.find(({ name }) => name === route.item);
  return (
    <>
      <PageHead title="Servers">What each offers, and what the policy does to it.</PageHead>
      <Loaded from={loading}>
        {(servers) => (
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
              <>
                <Details {...open} />
                <Scan key={open.name} server={open.name} />
              </>
            ) : (
              <Empty icon="servers" title={servers.length === 0 ? "No servers" : "No such server"} />
            )}
          </>
        )}
      </Loaded>
    </>
  );
}
