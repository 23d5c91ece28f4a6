import { useEffect, useRef, useState } from "preact/hooks";
import { api } from "../../api/client";
import type { Server } from "../../api/types";
import { useLoad } from "../../api/useLoad";
import { type NewToken, putAway } from "../../state/tokens";
import { ConfirmButton } from "../../ui/ConfirmButton";
import { CopyButton } from "../../ui/CopyButton";
import { Loaded } from "../../ui/Loaded";
import { Untrusted } from "../../ui/Untrusted";

const loadServers = (signal: AbortSignal) => api("get", "/servers", { signal });

function clientConfig({ grant, token }: NewToken, servers: Server[]) {
  const headers = { Authorization: `Bearer ${token}` };
  const entries = servers
    .filter(({ name, url }) => url !== null && (grant.servers.includes("*") || grant.servers.includes(name)))
    .map(({ name, url }) => [name, { type: "http", url, headers }] as const);
  return JSON.stringify({ mcpServers: Object.fromEntries(entries) }, null, 2);
}

function Snippet({ name, text, onCopied }: { name: string; text: string; onCopied: () => void }) {
  return (
    <div>
      <h3>{name}</h3>
      <div class="snippet">
        <pre class="code grow" role="group" aria-label={name} onCopy={onCopied}>
          {text}
        </pre>
        <CopyButton label={`Copy the ${name.toLowerCase()}`} text={text} onCopied={onCopied} />
      </div>
    </div>
  );
}

export function TokenCard({ issued }: { issued: NewToken }) {
  const [copied, setCopied] = useState(false);
  const onCopied = () => setCopied(true);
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
      <Snippet name="Token" text={issued.token} onCopied={onCopied} />
      <Loaded from={servers}>
        {(all) => <Snippet name="Client config" text={clientConfig(issued, all)} onCopied={onCopied} />}
      </Loaded>
      <div class="row">
        <ConfirmButton
          class="primary"
          verb="Done"
          sure={copied}
          question="Put the token away uncopied?"
          onConfirm={() => putAway(issued)}
        >
          It cannot be shown again. To get another, you would have to rotate the grant.
        </ConfirmButton>
      </div>
    </section>
  );
}
