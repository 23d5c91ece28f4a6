import { useEffect, useRef, useState } from "preact/hooks";
import { api } from "../../api/client";
import { commaSeparated } from "../../text/format";
import { Button } from "../../ui/Button";
import { Checkbox, type Option, SelectField, TextField } from "../../ui/Fields";
import { Form } from "../../ui/Form";
import { Panel } from "../../ui/Layout";
import type { Issued } from "./NewToken";

const ALL = "*";
const LIFETIMES: Option[] = [
  ["12h", "In 12 hours"],
  ["7d", "In 7 days"],
  ["30d", "In 30 days"],
  ["90d", "In 90 days"],
  ["365d", "In a year"],
  ["", "Never"],
];

interface Props {
  servers: string[];
  onCreated: (issued: Issued) => void;
  onCancel: () => void;
}

export function GrantForm({ servers, onCreated, onCancel }: Props) {
  const [name, setName] = useState("");
  const [chosen, setChosen] = useState(servers.length === 1 ? servers : []);
  const [roles, setRoles] = useState("");
  const [expires, setExpires] = useState("90d");
  const [policy, setPolicy] = useState("");
  const fields = useRef<HTMLDivElement>(null);
  useEffect(() => fields.current?.querySelector("input")?.focus(), []);

  async function create() {
    if (chosen.length === 0) throw new Error("Choose at least one server.");
    const body = {
      name: name.trim(),
      servers: chosen.includes(ALL) ? [ALL] : chosen,
      roles: commaSeparated(roles),
      expires: expires || undefined,
      policy: policy.trim() ? policy : undefined,
    };
    onCreated(await api("post", "/grants", { body }));
  }

  return (
    <Panel title="New grant">
      <Form submit="Create" onSubmit={create} actions={<Button onClick={onCancel}>Cancel</Button>}>
        <div ref={fields} class="filters">
          <TextField label="Name" required placeholder="ci-bot" value={name} onChange={setName} />
          <TextField label="Roles" placeholder="reader, support" value={roles} onChange={setRoles} />
          <SelectField label="Expires" options={LIFETIMES} value={expires} onChange={setExpires} />
        </div>
        <fieldset>
          <legend>Servers</legend>
          {(chosen.includes(ALL) ? [ALL] : [ALL, ...servers]).map((server) => (
            <Checkbox
              key={server}
              label={server === ALL ? "All, and any that are added" : server}
              checked={chosen.includes(server)}
              onChange={(on) =>
                setChosen(on ? [...chosen, server] : chosen.filter((each) => each !== server))
              }
            />
          ))}
        </fieldset>
        <details>
          <summary>Narrow it with a policy of its own</summary>
          <TextField
            label="A policy that its calls must pass as well"
            rows={6}
            value={policy}
            onChange={setPolicy}
          />
        </details>
      </Form>
    </Panel>
  );
}
