import type { RefObject } from "preact";
import type { Activity, Decision } from "../../api/types";
import { go, link } from "../../state/route";
import { counted, moment, sentence, shortMoment } from "../../text/format";
import { Button } from "../../ui/Button";
import { Empty, Table } from "../../ui/Layout";
import { Untrusted } from "../../ui/Untrusted";
import { DecisionBadge } from "./DecisionBadge";
import { type Filters, linkWith, nameOfCode } from "./filters";

export const subjectOf = ({ tool, target, method, status }: Decision) =>
  tool || target || method || `HTTP ${status}`;

function whyOf({ record, request }: Activity["decisions"][number]) {
  const { code, rule, status, reason, approved_by: approver, by_grant: byGrant } = record;
  const decided = request?.by && `${sentence(request.state)} by ${request.by}`;
  const cause = status === undefined ? rule && `${byGrant ? "the grant's " : ""}${rule}` : reason;
  return [request ? decided : code && nameOfCode(code), approver && `Approved by ${approver}`, cause]
    .filter(Boolean)
    .join(" · ");
}

function Row({ decision, href }: { decision: Activity["decisions"][number]; href: string }) {
  const { record } = decision;
  // The link is left to the browser, which may be opening it in another tab.
  const open = ({ target }: MouseEvent) => (target as Element).closest("a") ?? go(href);
  return (
    <tr onClick={open}>
      <td class="muted">
        <time dateTime={record.time} title={moment(record.time)}>
          {shortMoment(record.time)}
        </time>
      </td>
      <td>
        <DecisionBadge {...decision} />
      </td>
      <td>
        <a class="clamp" href={href}>
          <Untrusted mono text={subjectOf(record)} />
        </a>
      </td>
      {[record.caller, record.server, whyOf(decision)].map((text, at) => (
        <td key={at}>
          <span class="clamp">
            <Untrusted text={text} />
          </span>
        </td>
      ))}
    </tr>
  );
}

interface Props {
  list: RefObject<HTMLElement>;
  activity: Activity;
  filters: Filters;
  onNewer: () => void;
}

export function Decisions({ list, activity: { decisions, next, newer, progress }, filters, onNewer }: Props) {
  function toTop() {
    list.current?.scrollIntoView();
    list.current?.focus({ preventScroll: true });
  }
  const pageLink = (word: string, before?: string) => (
    <a class="button small" href={linkWith(filters, { before })} onClick={toTop}>
      {word}
    </a>
  );
  return (
    <section ref={list} class="card flush" aria-label="Decisions" tabIndex={-1}>
      <div class="list-head row">
        <h2 class="grow">Decisions</h2>
        {filters.before !== undefined && pageLink("Newest")}
        {filters.before === undefined && newer > 0 && (
          <Button class="small" onClick={onNewer}>
            Show {counted(newer, "newer decision")}
          </Button>
        )}
      </div>
      {decisions.length > 0 ? (
        <Table name="Decisions" columns={["Time", "Outcome", "About", "Caller", "Server", "Why"]}>
          {decisions.map((decision) => (
            <Row
              key={decision.at}
              decision={decision}
              href={link("activity", decision.record.id, { ...filters, at: decision.at })}
            />
          ))}
        </Table>
      ) : (
        <Empty icon="activity" title={progress < 100 ? "None so far" : "No decisions"}>
          Calls appear here as agents make them. For earlier ones, try a longer period or fewer filters.
          {(filters.caller || filters.tool) &&
            " A name must be whole, so type * for the part that you leave out."}
        </Empty>
      )}
      {next !== null && <div class="pager">{pageLink("Older", next)}</div>}
    </section>
  );
}
