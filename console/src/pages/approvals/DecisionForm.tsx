import { useState } from "preact/hooks";
import { api, hasStatus } from "../../api/client";
import type { WholeApproval } from "../../api/types";
import { Button } from "../../ui/Button";
import { type Option, SelectField, TextField } from "../../ui/Fields";
import { Icon } from "../../ui/Icon";
import { Untrusted } from "../../ui/Untrusted";

const SPANS: Option[] = [
  ["", "This call only"],
  ["1h", "Remember these destinations for an hour"],
  ["1d", "Remember them for a day"],
  ["30d", "Remember them for 30 days"],
];

export function DecisionForm({ request, onDecided }: { request: WholeApproval; onDecided: () => void }) {
  const [note, setNote] = useState("");
  const [remember, setRemember] = useState("");
  const reason = request.why_not ?? "You may not decide this request.";

  async function decide(decision: "approve" | "deny") {
    try {
      await api("post", "/approvals/{id}", { path: { id: request.id }, body: { decision, note, remember } });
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
      {request.may_approve && request.why.length > 0 && (
        <SelectField label="An approval covers" value={remember} onChange={setRemember} options={SPANS} />
      )}
      <div class="row">
        <Button class="deny" whyNot={!request.may_deny && reason} onClick={() => decide("deny")}>
          <Icon name="close" /> Deny
        </Button>
        <Button class="approve" whyNot={!request.may_approve && reason} onClick={() => decide("approve")}>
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
