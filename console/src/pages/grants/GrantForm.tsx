import { useEffect, useRef, useState } from "preact/hooks";
import { api } from "../../api/client";
import type { Grant } from "../../api/types";
import { keepToken } from "../../state/tokens";
import { commaSeparated } from "../../text/format";
import { spellOut } from "../../text/invisible";
import { Button } from "../../ui/Button";
import { Checkbox, type Option, SelectField, TextField } from "../../ui/Fields";
import { Form } from "../../ui/Form";
import { Panel } from "../../ui/Layout";

const ALL = "*";
const LIFETIMES: Option[] = [
  ["12h", "In 12 hours"],
  ["7d", "In 7 days"],
  ["30d", "In 30 days"],
  ["90d", "In 90 days"],
  ["365d", "In a year"],
  ["never", "Never"],
];

interface Props {
  servers: string[];
  /** The one to edit. Without it, a new one is made. */
  grant?: Grant;
  onDone: () => void;
}

export function GrantForm({ servers, grant, onDone }: Props) {
  const [name, setName] = useState("");
  const [chosen, setChosen] = useState(grant?.servers ?? (servers.length === 1 ? servers : []));
  const [roles, setRoles] = useState(grant?.roles.join(", ") ?? "");
  const [expires, setExpires] = useState(grant ? "" : "90d");
  const [policy, setPolicy] = useState("");
  const fields = useRef<HTMLDivElement>(null);
  useEffect(() => fields.current?.querySelector("input")?.focus(), []);

  async function submit() {
    if (chosen.length === 0) throw new Error("Choose at least one server.");
    const terms = {
      servers: chosen.includes(ALL) ? [ALL] : chosen,
      roles: commaSeparated(roles),
      expires: expires || undefined,
    };
    if (grant) {
      // What was left alone is not sent, so that somebody else's change to it stands.
      const ifChanged = (key: "servers" | "roles") =>
        terms[key].join() === grant[key].join() ? undefined : terms[key];
      await api("put", "/grants/{name}", {
        path: { name: grant.name },
        body: { ...terms, servers: ifChanged("servers"), roles: ifChanged("roles") },
      });
    } else {
      keepToken(
        await api("post", "/grants", {
          body: { ...terms, name: name.trim(), policy: policy.trim() ? policy : undefined },
        }),
      );
    }
    onDone();
  }

  return (
    <Panel title={grant ? `Edit ${spellOut(grant.name)}` : "New grant"}>
      <Form
        submit={grant ? "Save" : "Create"}
        onSubmit={submit}
        actions={<Button onClick={onDone}>Cancel</Button>}
      >
        <div ref={fields} class="filters">
          {!grant && <TextField label="Name" required placeholder="ci-bot" value={name} onChange={setName} />}
          <TextField label="Roles" placeholder="reader, support" value={roles} onChange={setRoles} />
          <SelectField
            label="Expires"
            options={grant ? [["", "As before"], ...LIFETIMES] : LIFETIMES}
            value={expires}
            onChange={setExpires}
          />
        </div>
        <fieldset>
          <legend>Servers</legend>
          {(chosen.includes(ALL) ? [ALL] : [...new Set([ALL, ...servers, ...chosen])]).map((server) => (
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
        {!grant && (
          <details>
            <summary>Narrow it with a policy of its own</summary>
            <TextField
              label="A policy that its calls must pass as well"
              rows={6}
              value={policy}
              onChange={setPolicy}
            />
          </details>
        )}
      </Form>
    </Panel>
  );
}
