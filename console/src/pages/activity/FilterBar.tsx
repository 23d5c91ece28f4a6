import { go, link, replace } from "../../state/route";
import { sentence, shortMoment } from "../../text/format";
import { type Option, SelectField, TextField } from "../../ui/Fields";
import { CODES, type Filters, linkWith, OUTCOMES } from "./filters";

const PERIODS: Option[] = [
  ["15m", "Last 15 minutes"],
  ["1h", "Last hour"],
  ["6h", "Last 6 hours"],
  ["24h", "Last 24 hours"],
  ["7d", "Last 7 days"],
  ["30d", "Last 30 days"],
];

const anyOf = (values: string[], name: (value: string) => string): Option[] => [
  ["", "Any"],
  ...values.map((value): Option => [value, name(value)]),
];

export function FilterBar({ filters, servers }: { filters: Filters; servers: string[] }) {
  const { since = "24h", until } = filters;
  const usual = until === undefined && PERIODS.some(([value]) => value === since);
  const custom: Option = ["", `${shortMoment(since)} to ${until === undefined ? "now" : shortMoment(until)}`];
  // A link may name a server that has since left the config.
  const names = [...new Set(servers.concat(filters.server ?? []))];

  const field = (name: keyof Filters, navigate: (href: string) => void) => ({
    value: filters[name] ?? "",
    onChange: (value: string) => navigate(linkWith(filters, { [name]: value })),
  });

  return (
    <div class="filters" role="group" aria-label="Filters">
      <SelectField
        label="Period"
        value={usual ? since : ""}
        options={usual ? PERIODS : [custom, ...PERIODS]}
        onChange={(value) => go(linkWith(filters, { since: value, until: undefined }))}
      />
      <SelectField label="Server" options={anyOf(names, String)} {...field("server", go)} />
      <TextField label="Caller" type="search" placeholder="Any" {...field("caller", replace)} />
      <TextField label="Tool" type="search" placeholder="Any" {...field("tool", replace)} />
      <SelectField label="Outcome" options={anyOf(OUTCOMES, sentence)} {...field("outcome", go)} />
      <SelectField label="Reason" options={anyOf(CODES, sentence)} {...field("code", go)} />
      {Object.values(filters).some(Boolean) && (
        <a class="button" href={link("activity")}>
          Clear
        </a>
      )}
    </div>
  );
}
