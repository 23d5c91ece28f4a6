import { useMemo } from "preact/hooks";
import type { WholeApproval } from "../../api/types";
import { counted } from "../../text/format";
import { Json } from "../../ui/Json";
import { Untrusted } from "../../ui/Untrusted";

type Field = WholeApproval["fields"][number];

/** More are shown as one text, since a row for each would stall the page. */
const MOST_ROWS = 100;
/** A longer name stands above its value, and not beside it. */
const LONGEST_BESIDE = 40;

/** Only strings are parsed, so that no number is rounded. */
function readable(json: string) {
  if (!json.startsWith('"')) return { text: json, kind: "" };
  const text = JSON.parse(json) as string;
  const lines = text.split("\n").length;
  return { text, kind: text === "" ? "empty text" : lines > 1 ? `text, ${counted(lines, "line")}` : "text" };
}

function Member({ name, json }: Field) {
  const { text, kind } = readable(json);
  return (
    <div class={name.length > LONGEST_BESIDE ? "long-name" : undefined}>
      <dt>
        <Untrusted mono text={name} /> <small class="muted">{kind}</small>
      </dt>
      <dd>{kind ? <Untrusted block text={text} /> : <Json text={text} />}</dd>
    </div>
  );
}

function Members({ title, fields }: { title: string; fields: Field[] }) {
  return (
    <section aria-label={title}>
      <h3>{title}</h3>
      {fields.length > MOST_ROWS ? (
        <div class="code">
          <Json text={fields.map(({ name, json }) => `${JSON.stringify(name)}: ${json}`).join("\n")} />
        </div>
      ) : (
        <dl class="members">
          {fields.map((field) => (
            <Member key={field.name} {...field} />
          ))}
        </dl>
      )}
    </section>
  );
}

export function Arguments({ fields }: { fields: Field[] }) {
  // They may be a megabyte, and the page around them redraws often.
  return useMemo(() => {
    const given = fields.filter((field) => field.is_argument);
    const others = fields.filter((field) => !field.is_argument);
    return (
      <>
        {given.length > 0 ? (
          <Members title="Arguments" fields={given} />
        ) : (
          <p class="muted">It has no arguments.</p>
        )}
        {others.length > 0 && <Members title="Also sent" fields={others} />}
      </>
    );
  }, [fields]);
}
