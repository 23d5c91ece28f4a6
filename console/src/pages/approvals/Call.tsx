import type { WholeApproval } from "../../api/types";
import { useNow } from "../../state/clock";
import { link } from "../../state/route";
import { Badge, RiskBadge } from "../../ui/Badge";
import { Fact } from "../../ui/Facts";
import { Notice } from "../../ui/Notice";
import { RulePlace } from "../../ui/RulePlace";
import { Ago, Countdown } from "../../ui/Time";
import { Untrusted } from "../../ui/Untrusted";
import { Arguments } from "./Arguments";

function TimeLeft({ expires }: { expires: string }) {
  const urgent = Date.parse(expires) - useNow() < 60_000;
  return (
    <Badge tone={urgent ? "bad" : "plain"}>
      <Countdown to={expires} /> left
    </Badge>
  );
}

export function Call({ request }: { request: WholeApproval }) {
  const { tool, caller, address, server, rule, risk, approvers, created, expires } = request;
  return (
    <>
      <div class="row">
        <h2 class="grow subject">
          <Untrusted mono text={tool} />
        </h2>
        <TimeLeft expires={expires} />
      </div>
      <dl class="facts loose">
        <Fact name="Caller">
          <a href={link("activity", undefined, { caller })}>
            <Untrusted text={caller} />
          </a>{" "}
          <span class="muted">
            <Untrusted text={address} />
          </span>
        </Fact>
        <Fact name="Server">
          <a href={link("servers", server)}>{server}</a>
        </Fact>
        <Fact name={risk.from === "name" ? "Risk, by its name alone" : "Risk"}>
          <RiskBadge {...risk} />
        </Fact>
        <Fact name="Rule">
          <Untrusted text={rule} />{" "}
          <small class="muted">
            <RulePlace {...request} />
          </small>
        </Fact>
        <Fact name="Asked">
          <Ago time={created} />
        </Fact>
        {approvers.length > 0 && (
          <Fact name="Approver's role">
            <Untrusted text={approvers.map((roles) => roles.join(" or ")).join(", and ")} />
          </Fact>
        )}
      </dl>
      {request.why.length > 0 && (
        <Notice tone="warn">
          <strong>Where its values came from</strong>
          {request.why.map((reason) => (
            <p key={reason}>
              <Untrusted text={reason} />
            </p>
          ))}
        </Notice>
      )}
      <Arguments fields={request.fields} />
    </>
  );
}
