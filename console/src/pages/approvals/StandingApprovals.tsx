import { api } from "../../api/client";
import type { Standing } from "../../api/types";
import { everyFewSeconds, useLoad } from "../../api/useLoad";
import { spellOut } from "../../text/invisible";
import { Button } from "../../ui/Button";
import { Loaded } from "../../ui/Loaded";
import { Records } from "../../ui/Records";
import { Countdown } from "../../ui/Time";

const load = (signal: AbortSignal) => api("get", "/standing", { signal });

export function StandingApprovals() {
  const loading = useLoad(load, everyFewSeconds);
  const withdrawButton = ({ id, tool, caller }: Standing) => (
    <Button
      class="small"
      needs="approver"
      label={spellOut(`Withdraw ${tool} for ${caller}`)}
      onClick={() => api("delete", "/standing/{id}", { path: { id } }).finally(loading.reload)}
    >
      Withdraw
    </Button>
  );
  return (
    <Loaded from={loading}>
      {(all) => (
        <Records
          title="Standing approvals"
          about="These calls go through without asking. Only the first letters of a destination are kept."
          ifEmpty="There are none. When a call is held for its destination, you can approve it and have that remembered."
          items={all}
          keyOf={({ id }) => id}
          columns={{
            Caller: ({ caller }) => caller,
            Tool: ({ tool, server }) => `${tool} on ${server}`,
            Destination: ({ destination }) => destination,
            "Given by": ({ by }) => by,
            "Ends in": ({ expires }) => <Countdown to={expires} />,
            Actions: withdrawButton,
          }}
        />
      )}
    </Loaded>
  );
}
