import { useState } from "preact/hooks";
import { api, hasStatus } from "../../api/client";
import type { Approval } from "../../api/types";
import { Button } from "../../ui/Button";
import { TextField } from "../../ui/Fields";
import { Icon } from "../../ui/Icon";
import { Untrusted } from "../../ui/Untrusted";

export function DecisionForm({ request, onDecided }: { request: Approval; onDecided: () => void }) {
  const [note, setNote] = useState("");
  const reason = request.why_not ?? "You may not decide this request.";

  async function decide(decision: "approve" | "deny") {
    try {
      await api("post", "/approvals/{id}", { path: { id: request.id }, body: { decision, note } });
      onDecided();
    } catch (error) {
      if (hasStatus(error, 404, 409)) onDecided();
      throw error;
    }
  }

  return (
    <div class="decision-form">
      {request.may_deny && (
        <TextField
          label="Note"
          placeholder="Optional. If you deny, the agent reads it"
          value={note}
          onChange={setNote}
        />
      )}
      <div class="row">
        <Button class="deny" whyNot={!request.may_deny && reason} onClick={() => decide("deny")}>
          <Icon name="close" /> Deny
        </Button>
        <Button
          class="approve"
          deliberate
          whyNot={!request.may_approve && reason}
          onClick={() => decide("approve")}
        >
          <Icon name="check" /> Approve
        </Button>
      </div>
      {!request.may_approve && (
        <p class="muted">
          <Untrusted text={reason} />
        </p>
      )}
    </div>
  );
}
