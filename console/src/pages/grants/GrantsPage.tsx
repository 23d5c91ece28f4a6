import { useState } from "preact/hooks";
import { api } from "../../api/client";
import type { Grant } from "../../api/types";
import { everyFewSeconds, useLoad } from "../../api/useLoad";
import { link } from "../../state/route";
import { tell } from "../../state/toasts";
import { useNewTokens } from "../../state/tokens";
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
import { RotateButton } from "./RotateButton";
import { TokenCard } from "./TokenCard";

const COLUMNS = ["Name", "Servers", "Roles", "Last used", "Expires in", "Created", "Actions"];

const load = (signal: AbortSignal) => api("get", "/grants", { signal });

function Row({ grant, onEdit, onChange }: { grant: Grant; onEdit: () => void; onChange: () => void }) {
  const { name, servers, roles, policy, last_used: lastUsed, expires, created, by } = grant;
  async function revoke() {
    await api("delete", "/grants/{name}", { path: { name } });
    tell(`Revoked ${name}.`);
    onChange();
  }
  return (
    <tr>
      <th scope="row">
        <a href={link("activity", undefined, { caller: name })}>
          <Untrusted text={name} />
        </a>{" "}
        {policy !== null && <Badge tone="info">Own policy</Badge>}{" "}
        {grant.overlap_ends && (
          <Badge tone="warn">
            Old token ends in <Countdown to={grant.overlap_ends} />
          </Badge>
        )}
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
          <Button class="small" needs="admin" label={`Edit ${spellOut(name)}`} onClick={onEdit}>
            Edit
          </Button>
          <RotateButton name={name} onRotated={onChange} />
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
  const [form, setForm] = useState<{ grant?: Grant; opener: Element | null }>();
  const tokens = useNewTokens();
  function openForm(grant?: Grant) {
    if (form) return tell("First save or cancel the form that is open.");
    setForm({ grant, opener: document.activeElement });
  }

  function closeForm() {
    if (form?.opener instanceof HTMLElement) form.opener.focus();
    setForm(undefined);
    loading.reload();
  }

  return (
    <>
      <PageHead
        title="Grants"
        actions={
          <Button class="primary" needs="admin" onClick={() => openForm()}>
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
      {form && (
        <GrantForm key={form.grant?.id} servers={overview.servers} grant={form.grant} onDone={closeForm} />
      )}
      {tokens.map((each) => (
        <TokenCard key={each.token} issued={each} />
      ))}
      <Loaded from={loading}>
        {(grants) => (
          <div class="card flush">
            {grants.length === 0 ? (
              <Empty icon="grants" title="No grants">
                With a grant each, callers have their own limits and history, and can be revoked one by one.
                Press “New grant” to make the first.
              </Empty>
            ) : (
              <Paged items={grants} size={50}>
                {(page) => (
                  <Table name="Grants" columns={COLUMNS}>
                    {page.map((grant) => (
                      <Row
                        key={grant.id}
                        grant={grant}
                        onEdit={() => openForm(grant)}
                        onChange={loading.reload}
                      />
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
