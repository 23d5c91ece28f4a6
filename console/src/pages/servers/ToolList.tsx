import { useMemo, useState } from "preact/hooks";
import type { Tool } from "../../api/types";
import { counted } from "../../text/format";
import { anyOf, SelectField, TextField } from "../../ui/Fields";
import { lookOf } from "../../ui/Forecast";
import { Empty } from "../../ui/Layout";
import { Paged } from "../../ui/Paged";
import { ToolRow } from "./ToolRow";

const forecastOf = ({ now }: Tool) => lookOf(now)[1];
const distinct = (words: string[]) => [...new Set(words)].filter(Boolean).sort();

interface Props {
  server: string;
  tools: Tool[];
  inShadow: boolean;
  /** While it is false, the forecasts are left out. */
  isCurrent: boolean;
}

export function ToolList({ server, tools, ...state }: Props) {
  const [search, setSearch] = useState("");
  const [category, setCategory] = useState("");
  const [forecast, setForecast] = useState("");

  const texts = useMemo(
    () => tools.map(({ name, description }) => `${name}\n${description}`.toLowerCase()),
    [tools],
  );

  const wanted = search.toLowerCase();
  const matching = tools.filter(
    (tool, at) =>
      texts[at]?.includes(wanted) &&
      (!category || tool.category === category) &&
      (!forecast || forecastOf(tool) === forecast),
  );

  if (tools.length === 0) {
    return (
      <div class="card">
        <Empty icon="servers" title="No tools">
          Check that the server runs and is set up to offer some, and scan again.
        </Empty>
      </div>
    );
  }
  return (
    <section class="card flush" aria-label="Tools">
      <div class="filters">
        <TextField
          label="Find a tool"
          type="search"
          placeholder={`Among ${counted(tools.length, "tool")}`}
          value={search}
          onChange={setSearch}
        />
        <SelectField
          label="Class"
          options={anyOf(distinct([category, ...tools.map((tool) => tool.category)]))}
          value={category}
          onChange={setCategory}
        />
        <SelectField
          label="A call now"
          options={anyOf(distinct([forecast, ...tools.map(forecastOf)]))}
          value={forecast}
          onChange={setForecast}
        />
      </div>
      {matching.length === 0 && (
        <Empty icon="servers" title="No tool matches">
          Try fewer letters, or set a filter back to Any.
        </Empty>
      )}
      <Paged key={[search, category, forecast].join()} items={matching} size={40}>
        {(page) => (
          <ul>
            {page.map((tool) => (
              <ToolRow key={tool.name} server={server} tool={tool} {...state} />
            ))}
          </ul>
        )}
      </Paged>
    </section>
  );
}
