import type { Group, Server } from "../../api/types";
import { link } from "../../state/route";
import { number } from "../../text/format";
import { Badge } from "../../ui/Badge";
import { Fact } from "../../ui/Facts";
import { PauseButton } from "../../ui/PauseButton";
import { Untrusted } from "../../ui/Untrusted";

const CREDENTIALS: Record<Server["credentials"], string> = {
  fixed: "Whatever the config gives, for all callers",
  signed_in: "One OAuth sign-in, for all callers",
  per_caller: "Each caller's own, from the config",
  connected: "Each caller connects an account",
  exchanged: "Each caller's token is exchanged",
};

function Sandbox({ sandbox }: Pick<Server, "sandbox">) {
  if (sandbox === null) return <>None, as it runs elsewhere</>;
  if (!sandbox.on)
    return (
      <>
        <Badge tone="bad">Off</Badge> It can read callgate's secrets and change its rules.
      </>
    );
  const { read, write, network } = sandbox;
  const limits = [
    "It is kept from callgate's rules, secrets and other processes.",
    read && `It reads only ${[...read, ...(write ?? []), "the system's files"].join(", ")}.`,
    (read ?? write) && (write?.length ? `It changes only ${write.join(", ")}.` : "It changes nothing."),
    !network && "It has no network.",
  ];
  return <Untrusted text={limits.filter(Boolean).join(" ")} />;
}

export function Details({ server, groups }: { server: Server; groups: Group[] }) {
  const { name, url, upstream, policy, requests, failures, credentials, roles } = server;
  const memberOf = groups.filter((group) => group.name !== "" && group.servers.includes(name));
  return (
    <section class="card stack" aria-label="Server">
      <div class="row">
        <h2 class="grow subject">{name}</h2>
        <a class="button small" href={link("activity", undefined, { server: name })}>
          See calls
        </a>
        <PauseButton kind="server" name={name} />
      </div>
      <dl class="facts loose">
        <Fact name="Clients connect to">
          {url === null ? "Standard input" : <Untrusted mono text={url} />}
        </Fact>
        <Fact name="Upstream">
          <Untrusted mono text={upstream} />
        </Fact>
        <Fact name="Policy">
          <a href={link("policy", name)}>
            <Untrusted mono text={policy} />
          </a>
        </Fact>
        {memberOf.length > 0 && <Fact name="Groups">{memberOf.map((group) => group.name).join(", ")}</Fact>}
        {roles.length > 0 && (
          <Fact name="Only for the roles">
            <Untrusted text={roles.join(", ")} />
          </Fact>
        )}
        <Fact name="Credentials">{CREDENTIALS[credentials]}</Fact>
        <Fact name="Sandbox">
          <Sandbox {...server} />
        </Fact>
        <Fact name="Open requests">{number(requests)}</Fact>
        <Fact name="Failures">{number(failures)}</Fact>
      </dl>
    </section>
  );
}
