import type { Activity, Decision } from "../../api/types";
import { go, link } from "../../state/route";
import { moment, sentence, shortMoment } from "../../text/format";
import { OutcomeBadge } from "../../ui/Badge";
import { Empty, Table } from "../../ui/Layout";
import { Untrusted } from "../../ui/Untrusted";
import { type Filters, linkWith } from "./filters";

export const subjectOf = ({ tool, target, method }: Decision) => tool || target || method;

function Row({ record, href }: { record: Decision; href: string }) {
  const { time, caller, server, code, rule, approved_by: approver } = record;
  const why = [code && sentence(code), approver && `Approved by ${approver}`, rule]
    .filter(Boolean)
    .join(" · ");
  // The link is left to the browser, which may be opening it in another tab.
  const open = ({ target }: MouseEvent) => (target as Element).closest("a") ?? go(href);
  return (
    <tr onClick={open}>
      <td class="muted">
        <time dateTime={time} title={moment(time)}>
          {shortMoment(time)}
        </time>
      </td>
      <td>
        <OutcomeBadge {...record} />
      </td>
      <td>
        <a class="clamp" href={href}>
          <Untrusted mono text={subjectOf(record)} />
        </a>
      </td>
      {[caller, server, why].map((text, at) => (
        <td key={at}>
          <span class="clamp">
            <Untrusted text={text} />
          </span>
        </td>
      ))}
    </tr>
  );
}

export function Decisions({
  activity: { decisions, next, progress },
  filters,
}: {
  activity: Activity;
  filters: Filters;
}) {
  return (
    <div class="card flush">
      {decisions.length > 0 ? (
        <Table name="Decisions" columns={["Time", "Outcome", "Tool", "Caller", "Server", "Why"]}>
          {decisions.map(({ at, record }) => (
            <Row key={at} record={record} href={link("activity", record.id, { ...filters, at })} />
          ))}
        </Table>
      ) : (
        <Empty icon="activity" title={progress < 100 ? "None so far" : "No decisions"}>
          Calls appear here as agents make them. For earlier ones, try a longer period or fewer filters.
        </Empty>
      )}
      {(next !== null || filters.before !== undefined) && (
        <div class="pager">
          {filters.before !== undefined && (
            <a class="button small" href={linkWith(filters, {})}>
              Newest
            </a>
          )}
          {next !== null && (
            <a class="button small" href={linkWith(filters, { before: next })}>
              Older
            </a>
          )}
        </div>
      )}
    </div>
  );
}
