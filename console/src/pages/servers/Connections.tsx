import { useCallback } from "preact/hooks";
import { api } from "../../api/client";
import { everyFewSeconds, useLoad } from "../../api/useLoad";
import { spellOut } from "../../text/invisible";
import { ConfirmButton } from "../../ui/ConfirmButton";
import { Loaded } from "../../ui/Loaded";
import { Records } from "../../ui/Records";
import { Ago } from "../../ui/Time";
import { Untrusted } from "../../ui/Untrusted";

export function Connections({ server }: { server: string }) {
  const loading = useLoad(
    useCallback((signal) => api("get", "/connections", { query: { server }, signal }), [server]),
    everyFewSeconds,
  );
  const disconnectButton = ({ caller }: { caller: string }) => (
    <ConfirmButton
      class="small deny"
      needs="admin"
      verb="Disconnect"
      label={`Disconnect ${spellOut(caller)}`}
      question="Disconnect this account?"
      onConfirm={() => api("delete", "/connections", { query: { server, caller } }).finally(loading.reload)}
    >
      callgate deletes the tokens of <Untrusted text={caller} />, whose next call gets a link to connect
      again.
    </ConfirmButton>
  );
  return (
    <Loaded from={loading}>
      {(connections) => (
        <Records
          title="Connections"
          about="The callers who have connected an account of their own at this server."
          ifEmpty="Nobody has connected an account. Each caller gets a link for that with their first call."
          items={connections}
          keyOf={({ caller_id }) => caller_id}
          columns={{
            Caller: ({ caller }) => caller,
            Connected: ({ connected }) => <Ago time={connected} />,
            Actions: disconnectButton,
          }}
        />
      )}
    </Loaded>
  );
}
