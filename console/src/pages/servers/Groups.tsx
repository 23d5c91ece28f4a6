import type { Group } from "../../api/types";
import { spellOut } from "../../text/invisible";
import { CopyButton } from "../../ui/CopyButton";
import { Records } from "../../ui/Records";
import { Untrusted } from "../../ui/Untrusted";

const nameOf = ({ name }: Group) => name || "All servers";

export function Groups({ groups }: { groups: Group[] }) {
  return (
    <Records
      title="Groups"
      about="A client that connects to one of these URLs gets the tools of all its servers."
      ifEmpty={
        <>
          With <code>callgate serve</code>, several servers can share one URL.
        </>
      }
      items={groups}
      keyOf={({ name }) => name}
      columns={{
        Group: nameOf,
        URL: ({ url }) => <Untrusted mono text={url ?? ""} />,
        Servers: ({ servers }) => servers.join(", "),
        Offers: ({ search }) => (search ? "A search for tools" : "Every tool"),
        Actions: (group) =>
          group.url !== null && (
            <CopyButton label={spellOut(`Copy the URL of ${nameOf(group)}`)} text={group.url} />
          ),
      }}
    />
  );
}
