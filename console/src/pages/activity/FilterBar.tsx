import { go, link, replace } from "../../state/route";
import { OUTCOME_LOOKS } from "../../ui/Badge";
import { anyOf, type Option, SelectField, TextField } from "../../ui/Fields";
import { CODES, type Filters, KINDS, linkWith, nameOfCode, OUTCOMES } from "./filters";

const PERIODS: Option[] = [
  ["15m", "Last 15 minutes"],
  ["1h", "Last hour"],
  ["6h", "Last 6 hours"],
  ["24h", "Last 24 hours"],
  ["7d", "Last 7 days"],
  ["30d", "Last 30 days"],
];

/** An instant as a `datetime-local` field has it, in the browser's zone. Anything else, such as 24h, is empty. */
function localTime(instant = "") {
  const date = new Date(instant.includes("T") ? instant : NaN);
  if (Number.isNaN(date.getTime())) return "";
  return new Date(date.getTime() - date.getTimezoneOffset() * 60_000)
    .toISOString()
    .slice(0, 19)
    .replace(/:00$/, "");
}

function TimeField({ label, name, filters }: { label: string; name: "since" | "until"; filters: Filters }) {
  function change(local: string) {
    const date = new Date(local);
    replace(linkWith(filters, { [name]: Number.isNaN(date.getTime()) ? undefined : date.toISOString() }));
  }
  return <TextField label={label} type="datetime-local" value={localTime(filters[name])} onChange={change} />;
}

export function FilterBar({ filters, servers }: { filters: Filters; servers: string[] }) {
  const { since = "24h", until } = filters;
  const usual = until === undefined && PERIODS.some(([value]) => value === since);
  const custom: Option = ["", "As typed"];
  // A link may name a server that has since left the config.
  const names = [...new Set(servers.concat(filters.server ?? []))];

  const field = (name: keyof Filters, navigate: (href: string) => void) => ({
    value: filters[name] ?? "",
    onChange: (value: string) => navigate(linkWith(filters, { [name]: value })),
  });

  return (
    <div class="filters activity-filters" role="group" aria-label="Filters">
      <SelectField
        label="Period"
        value={usual ? since : ""}
        options={usual ? PERIODS : [custom, ...PERIODS]}
        onChange={(value) => go(linkWith(filters, { since: value, until: undefined }))}
      />
      <TimeField label="From" name="since" filters={filters} />
      <TimeField label="To" name="until" filters={filters} />
      <SelectField label="Server" options={anyOf(names)} {...field("server", go)} />
      <SelectField label="Kind" options={[["", "Any"], ...Object.entries(KINDS)]} {...field("kind", go)} />
      <TextField label="Caller" type="search" placeholder="ann, or a*" {...field("caller", replace)} />
      <TextField
        label="Tool, resource or prompt"
        type="search"
        placeholder="refund, or get_*"
        {...field("tool", replace)}
      />
      <SelectField
        label="Outcome"
        options={anyOf(OUTCOMES, (each) => OUTCOME_LOOKS[each][1])}
        {...field("outcome", go)}
      />
      <SelectField label="Reason" options={anyOf(CODES, nameOfCode)} {...field("code", go)} />
      {Object.values(filters).some(Boolean) && (
        <a class="button" href={link("activity")}>
          Clear
        </a>
      )}
    </div>
  );
}
