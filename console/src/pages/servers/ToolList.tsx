import { useMemo, useState } from "preact/hooks";
import type { Tool } from "../../api/types";
import { counted } from "../../text/format";
import { type Option, SelectField, TextField } from "../../ui/Fields";
import { Empty } from "../../ui/Layout";
import { Paged } from "../../ui/Paged";
import { EFFECTS } from "./effects";
import { ToolRow } from "./ToolRow";

const ANY: Option = ["", "Any"];
const TREATMENTS = [ANY, ...Object.entries(EFFECTS).map(([effect, { word }]): Option => [effect, word])];

export function ToolList({ server, tools }: { server: string; tools: Tool[] }) {
  const [search, setSearch] = useState("");
  const [category, setCategory] = useState("");
  const [effect, setEffect] = useState("");

  const texts = useMemo(
    () => tools.map(({ name, description }) => `${name}\n${description}`.toLowerCase()),
    [tools],
  );
  const categories = [...new Set(tools.map((tool) => tool.category))]
    .sort()
    .map((each): Option => [each, each]);
  const wanted = search.toLowerCase();
  const matching = tools.filter(
    (tool, at) =>
      texts[at]?.includes(wanted) &&
      (!category || tool.category === category) &&
      (!effect || tool.treatment.effects.some((each) => each === effect)),
  );

  if (tools.length === 0) {
    return (
      <div class="card">
        <Empty icon="servers" title="No tools" />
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
        <SelectField label="Class" options={[ANY, ...categories]} value={category} onChange={setCategory} />
        <SelectField label="Treatment" options={TREATMENTS} value={effect} onChange={setEffect} />
      </div>
      {matching.length === 0 && <Empty icon="servers" title="No tool matches" />}
      <Paged key={[search, category, effect].join()} items={matching} size={40}>
        {(page) => (
          <ul>
            {page.map((tool) => (
              <ToolRow key={tool.name} server={server} tool={tool} />
            ))}
          </ul>
        )}
      </Paged>
    </section>
  );
}
