import { useMemo } from "preact/hooks";
import type { WholeApproval } from "../../api/types";
import { counted } from "../../text/format";
import { Untrusted } from "../../ui/Untrusted";

type Field = WholeApproval["fields"][number];

/** Only strings are parsed, so that no number is rounded. */
function readable(json: string) {
  if (!json.startsWith('"')) return { text: json, kind: "" };
  const text = JSON.parse(json) as string;
  const lines = text.split("\n").length;
  return { text, kind: text === "" ? "empty text" : lines > 1 ? `text, ${counted(lines, "line")}` : "text" };
}

function Member({ name, json }: Field) {
  // A value may be a megabyte, and the page around it redraws often.
  return useMemo(() => {
    const { text, kind } = readable(json);
    return (
      <div>
        <dt>
          <Untrusted mono text={name} /> <small class="muted">{kind}</small>
        </dt>
        <dd>
          <Untrusted block mono={!kind} text={text} />
        </dd>
      </div>
    );
  }, [name, json]);
}

function Members({ title, fields }: { title: string; fields: Field[] }) {
  return (
    <section aria-label={title}>
      <h3>{title}</h3>
      <dl class="members">
        {fields.map((field) => (
          <Member key={field.name} {...field} />
        ))}
      </dl>
    </section>
  );
}

export function Arguments({ fields }: { fields: Field[] }) {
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
}
