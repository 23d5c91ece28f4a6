import { useState } from "preact/hooks";
import type { Tool } from "../../api/types";
import { spellOut } from "../../text/invisible";
import { Button } from "../../ui/Button";
import { Dialog } from "../../ui/Dialog";
import { Checkbox, type Option, SelectField, TextField } from "../../ui/Fields";
import { Form } from "../../ui/Form";
import { Untrusted } from "../../ui/Untrusted";
import { draftChange } from "./draftChange";

const UNITS = ["minute", "hour", "day", "week", "month"].map((unit): Option => [unit, unit]);

export function LimitDialog({ server, tool, onClose }: { server: string; tool: Tool; onClose: () => void }) {
  const limits = tool.treatment.rules.filter(({ limits }) => limits);
  const [calls, setCalls] = useState(limits.length > 0 ? "" : "60");
  const [unit, setUnit] = useState("hour");
  const [replaces, setReplaces] = useState(false);
  const draft = () =>
    draftChange(server, tool.name, { change: "limit", limit: `${calls.trim()}/${unit}`, keep: !replaces });
  return (
    <Dialog title={`Limit ${spellOut(tool.name).slice(0, 80)}`} onClose={onClose}>
      {(close) => (
        <Form
          submit="Draft"
          onSubmit={() => draft().then(close)}
          actions={<Button onClick={close}>Cancel</Button>}
        >
          {limits.map(({ what }, at) => (
            <p key={at}>
              The policy <Untrusted text={what} />.
            </p>
          ))}
          {tool.treatment.effects.some((effect) => ["hidden", "not_listed", "denied"].includes(effect)) && (
            <p>The policy refuses this tool now. With a limit, it is allowed up to that.</p>
          )}
          <div class="filters">
            <TextField label="Calls" required value={calls} onChange={setCalls} />
            <SelectField label="Per" options={UNITS} value={unit} onChange={setUnit} />
          </div>
          {limits.length > 0 && (
            <Checkbox
              label="Replace its own rate limit. Otherwise both hold"
              checked={replaces}
              onChange={setReplaces}
            />
          )}
        </Form>
      )}
    </Dialog>
  );
}
