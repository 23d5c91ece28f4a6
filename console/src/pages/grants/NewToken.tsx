import { useEffect, useRef } from "preact/hooks";
import { api } from "../../api/client";
import type { Grant, Server } from "../../api/types";
import { useLoad } from "../../api/useLoad";
import { Button } from "../../ui/Button";
import { CopyButton } from "../../ui/CopyButton";
import { Loaded } from "../../ui/Loaded";
import { Untrusted } from "../../ui/Untrusted";

export interface Issued {
  grant: Grant;
  token: string;
}

const loadServers = (signal: AbortSignal) => api("get", "/servers", { signal });

function clientConfig({ grant, token }: Issued, servers: Server[]) {
  const headers = { Authorization: `Bearer ${token}` };
  const entries = servers
    .filter(({ name, url }) => url !== null && (grant.servers.includes("*") || grant.servers.includes(name)))
    .map(({ name, url }) => [name, { type: "http", url, headers }] as const);
  return JSON.stringify({ mcpServers: Object.fromEntries(entries) }, null, 2);
}

function Snippet({ name, text }: { name: string; text: string }) {
  return (
    <div>
      <h3>{name}</h3>
      <div class="snippet">
        <pre class="code grow" role="group" aria-label={name}>
          {text}
        </pre>
        <CopyButton label={`Copy the ${name.toLowerCase()}`} text={text} />
      </div>
    </div>
  );
}

export function NewToken({ onDone, ...issued }: Issued & { onDone: () => void }) {
  const servers = useLoad(loadServers);
  const ref = useRef<HTMLElement>(null);
  useEffect(() => ref.current?.focus(), []);
  return (
    <section ref={ref} class="card stack" aria-label="New token" tabIndex={-1}>
      <div>
        <h2>
          The token for <Untrusted text={issued.grant.name} />
        </h2>
        <p class="muted">Copy it now. It is not stored, and cannot be shown again.</p>
      </div>
      <Snippet name="Token" text={issued.token} />
      <Loaded from={servers}>
        {(all) => <Snippet name="Client config" text={clientConfig(issued, all)} />}
      </Loaded>
      <div class="row">
        <Button class="primary" onClick={onDone}>
          Done
        </Button>
      </div>
    </section>
  );
}
