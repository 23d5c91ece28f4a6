import { api } from "../../api/client";
import type { Memory } from "../../api/types";
import { number } from "../../text/format";
import { spellOut } from "../../text/invisible";
import { ConfirmButton } from "../../ui/ConfirmButton";
import { Records } from "../../ui/Records";

const PARTS = {
  results: [
    "results",
    "Values from what it has read will no longer be suspect. Do this only once its agent has begun a new conversation.",
  ],
  familiar: [
    "destinations",
    "After it has read untrusted content, each destination will need approval again.",
  ],
} as const;

export function Memories({ memories, onChange }: { memories: Memory[]; onChange: () => void }) {
  function count({ caller, caller_id }: Memory, part: keyof typeof PARTS, howMany: number) {
    const [noun, consequence] = PARTS[part];
    return (
      <div class="row">
        {number(howMany)}
        {howMany > 0 && (
          <ConfirmButton
            class="small"
            needs="admin"
            verb="Forget"
            label={spellOut(`Forget the ${noun} of ${caller}`)}
            question={`Forget this caller's ${noun}?`}
            onConfirm={() => api("delete", "/memories", { query: { caller_id, part } }).finally(onChange)}
          >
            {consequence}
          </ConfirmButton>
        )}
      </div>
    );
  }
  return (
    <Records
      title="Provenance"
      about="What is remembered of each caller, to tell where a value came from."
      ifEmpty={
        <>
          Nothing is remembered. Give <code>results: untrusted</code> to each tool that reads what strangers
          wrote.
        </>
      }
      items={memories}
      keyOf={({ caller_id }) => caller_id}
      columns={{
        Caller: ({ caller }) => caller,
        "Results read": (memory) => count(memory, "results", memory.results),
        "Familiar destinations": (memory) => count(memory, "familiar", memory.familiar_destinations),
      }}
    />
  );
}
