import { api } from "../../api/client";
import type { Mark } from "../../api/types";
import { spellOut } from "../../text/invisible";
import { ConfirmButton } from "../../ui/ConfirmButton";
import { Records } from "../../ui/Records";
import { Countdown } from "../../ui/Time";
import { Untrusted } from "../../ui/Untrusted";

export function Marks({ marks, onChange }: { marks: Mark[]; onChange: () => void }) {
  const clearButton = ({ caller, caller_id, mark }: Mark) => (
    <ConfirmButton
      class="small"
      needs="admin"
      verb="Clear"
      label={spellOut(`Clear ${mark} of ${caller}`)}
      question="Clear this mark?"
      onConfirm={() => api("delete", "/marks", { query: { caller_id, mark } }).finally(onChange)}
    >
      Rules will treat <Untrusted text={caller} /> as if it had never touched what marked it. Do this only
      once its agent has begun a new conversation.
    </ConfirmButton>
  );
  return (
    <Records
      title="Marks"
      about="What callers have touched, which narrows what they may do next."
      ifEmpty={
        <>
          No caller has a mark. A tool with <code>marks</code> or <code>results: untrusted</code> in the
          policy leaves one.
        </>
      }
      items={marks}
      keyOf={({ caller_id, mark }) => `${caller_id} ${mark}`}
      columns={{
        Caller: ({ caller }) => caller,
        Mark: ({ mark }) => mark,
        "Set by": ({ by, server }) => `${by} on ${server}`,
        "Ends in": ({ expires }) => <Countdown to={expires} />,
        Actions: clearButton,
      }}
    />
  );
}
