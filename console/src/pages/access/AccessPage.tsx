import { useCallback } from "preact/hooks";
import { api } from "../../api/client";
import type { Access } from "../../api/types";
import { useCallers } from "../../api/useCallers";
import { useLoad } from "../../api/useLoad";
import { newsIn } from "../../state/overview";
import { link, replace } from "../../state/route";
import { sentence } from "../../text/format";
import { anyOf, SelectField, TextField } from "../../ui/Fields";
import { ForecastBadges } from "../../ui/Forecast";
import { Empty, PageHead, Table } from "../../ui/Layout";
import { Loaded } from "../../ui/Loaded";
import { Pager } from "../../ui/Paged";
import { Untrusted } from "../../ui/Untrusted";
import type { PageProps } from "../props";

const PAGE_SIZE = 50;
const COLUMNS = ["Caller", "Server", "Tool", "A call now", "Terms"];

const nowAndThen = () => 5000;

function Row({ caller, server, tool, terms, details, now }: Access) {
  return (
    <tr>
      <th scope="row">
        <a href={link("activity", undefined, { caller })}>
          <Untrusted text={caller} />
        </a>
      </th>
      <td data-label="Server">
        <a href={link("servers", server, { caller })}>{server}</a>
      </td>
      <td data-label="Tool">
        <Untrusted mono text={tool} />
      </td>
      <td data-label="A call now">
        <div>{now && <ForecastBadges forecast={now} />}</div>
      </td>
      <td data-label="Terms" class="muted">
        <Untrusted text={[sentence(terms), details.join("; ")].filter(Boolean).join(": ")} />
      </td>
    </tr>
  );
}

export function AccessPage({ route, overview }: PageProps) {
  const callers = useCallers().data;
  const [caller = "", server = "", tool = ""] = ["caller", "server", "tool"].map(
    (name) => route.query.get(name) ?? "",
  );
  const offset = Number(route.query.get("offset")) || 0;
  const loading = useLoad(
    useCallback(
      (signal) =>
        api("get", "/access", {
          query: { caller: caller.trim(), server, tool, offset, limit: PAGE_SIZE, now: true },
          signal,
        }),
      [caller, server, tool, offset],
    ),
    nowAndThen,
    newsIn(overview),
  );
  const show = (change: Record<string, string>) =>
    replace(link("access", undefined, { caller, server, tool, ...change }));

  return (
    <>
      <PageHead title="Access">
        Who can call what. A pattern stands for those of its tools that have no row of their own.
      </PageHead>
      <div class="filters" role="group" aria-label="Filters">
        <TextField
          label="Caller"
          type="search"
          placeholder="ann, or a*"
          suggestions={callers}
          value={caller}
          onChange={(caller) => show({ caller })}
        />
        <SelectField
          label="Server"
          options={anyOf(overview.servers)}
          value={server}
          onChange={(server) => show({ server })}
        />
        <TextField
          label="Tool"
          type="search"
          placeholder="refund, or delete_*"
          value={tool}
          onChange={(tool) => show({ tool })}
        />
      </div>
      <Loaded from={loading.error === undefined ? loading : { ...loading, data: undefined }}>
        {({ rows, total }) => (
          <section class="card flush" aria-label="Who can call what" aria-busy={loading.stale}>
            {rows.length > 0 ? (
              <Table name="Access" columns={COLUMNS}>
                {rows.map((row) => (
                  <Row key={JSON.stringify([row.caller, row.server, row.tool])} {...row} />
                ))}
              </Table>
            ) : (
              <Empty
                icon="access"
                title={
                  caller || server || tool ? "Nobody matching can call that" : "Nobody can call anything"
                }
              >
                {(caller || tool) && "A name must be whole, so type * for the part that you leave out. "}
                To give access, allow a tool under <a href={link("servers")}>Servers</a>, and let a caller in
                under <a href={link("grants")}>Grants</a>.
              </Empty>
            )}
            <Pager
              offset={offset}
              size={PAGE_SIZE}
              total={total}
              onMove={(to) => show({ offset: String(to) })}
            />
          </section>
        )}
      </Loaded>
    </>
  );
}
