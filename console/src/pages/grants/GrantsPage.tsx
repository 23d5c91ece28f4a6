import { useState } from "preact/hooks";
import { api } from "../../api/client";
import type { Grant } from "../../api/types";
import { everyFewSeconds, useLoad } from "../../api/useLoad";
import { link } from "../../state/route";
import { tell } from "../../state/toasts";
import { spellOut } from "../../text/invisible";
import { Badge } from "../../ui/Badge";
import { Button } from "../../ui/Button";
import { ConfirmButton } from "../../ui/ConfirmButton";
import { Empty, PageHead, Table } from "../../ui/Layout";
import { Loaded } from "../../ui/Loaded";
import { Notice } from "../../ui/Notice";
import { Paged } from "../../ui/Paged";
import { PauseButton } from "../../ui/PauseButton";
import { Ago, Countdown } from "../../ui/Time";
import { Untrusted } from "../../ui/Untrusted";
import type { PageProps } from "../props";
import { GrantForm } from "./GrantForm";
import { type Issued, NewToken } from "./NewToken";

const COLUMNS = ["Name", "Servers", "Roles", "Last used", "Expires in", "Created", "Actions"];

const load = (signal: AbortSignal) => api("get", "/grants", { signal });

function Row({ grant, onRevoked }: { grant: Grant; onRevoked: () => void }) {
  const { name, servers, roles, policy, last_used: lastUsed, expires, created, by } = grant;
  async function revoke() {
    await api("delete", "/grants/{name}", { path: { name } });
    tell(`Revoked ${name}.`);
    onRevoked();
  }
  return (
    <tr>
      <th scope="row">
        <a href={link("activity", undefined, { caller: name })}>
          <Untrusted text={name} />
        </a>{" "}
        {policy !== null && <Badge tone="info">Own policy</Badge>}
      </th>
      <td data-label="Servers">
        <Untrusted text={servers.includes("*") ? "All" : servers.join(", ")} />
      </td>
      <td data-label="Roles">
        <Untrusted text={roles.join(", ") || "None"} />
      </td>
      <td data-label="Last used">{lastUsed === null ? "Not yet" : <Ago time={lastUsed} />}</td>
      <td data-label="Expires in">{expires === null ? "Never" : <Countdown to={expires} />}</td>
      <td data-label="Created">
        <span class="muted">
          <Ago time={created} />, by <Untrusted text={by} />
        </span>
      </td>
      <td>
        <div class="row">
          <PauseButton kind="caller" name={name} />
          <ConfirmButton
            class="small deny"
            needs="admin"
            verb="Revoke"
            label={`Revoke ${spellOut(name)}`}
            question="Revoke this grant?"
            onConfirm={revoke}
          >
            The token of <Untrusted mono text={name} /> stops working within a second, and its streams and
            held calls end. This cannot be undone.
          </ConfirmButton>
        </div>
      </td>
    </tr>
  );
}

export function GrantsPage({ overview }: PageProps) {
  const loading = useLoad(load, everyFewSeconds);
  const [creating, setCreating] = useState(false);
  const [issued, setIssued] = useState<Issued>();

  function onCreated(latest: Issued) {
    setCreating(false);
    setIssued(latest);
    loading.reload();
  }

  return (
    <>
      <PageHead
        title="Grants"
        actions={
          <Button
            class="primary"
            needs="admin"
            whyNot={issued && "First copy the token below, and press Done."}
            onClick={() => setCreating(true)}
          >
            New grant
          </Button>
        }
      >
        A token of its own for each person or agent.
      </PageHead>
      {!overview.grants && (
        <Notice tone="info">
          This callgate does not admit callers by grant. That takes <code>callgate serve</code>, with{" "}
          <code>{"auth: {grants: true}"}</code> in its config.
        </Notice>
      )}
      {creating && (
        <GrantForm servers={overview.servers} onCreated={onCreated} onCancel={() => setCreating(false)} />
      )}
      {issued && <NewToken {...issued} onDone={() => setIssued(undefined)} />}
      <Loaded from={loading}>
        {(grants) => (
          <div class="card flush">
            {grants.length === 0 ? (
              <Empty icon="grants" title="No grants">
                With a grant each, callers have their own limits and history, and can be revoked one by one.
              </Empty>
            ) : (
              <Paged items={grants} size={50}>
                {(page) => (
                  <Table name="Grants" columns={COLUMNS}>
                    {page.map((grant) => (
                      <Row key={grant.id} grant={grant} onRevoked={loading.reload} />
                    ))}
                  </Table>
                )}
              </Paged>
            )}
          </div>
        )}
      </Loaded>
    </>
  );
}
