import { useCallback } from "preact/hooks";
import { api, hasStatus } from "../../api/client";
import type { PolicyFile } from "../../api/types";
import { useLoad } from "../../api/useLoad";
import { type Draft, setDraft } from "../../state/drafts";
import { tell } from "../../state/toasts";

const soonerUntilInForce = (file: PolicyFile) => (file.in_force ? 5000 : 1000);

/** A server's policy file as it is on the disk, and the way to save it. */
export function usePolicyFile(server: string) {
  const loading = useLoad(
    useCallback((signal) => api("get", "/servers/{server}/policy", { path: { server }, signal }), [server]),
    soonerUntilInForce,
  );

  async function save({ base, text }: Draft) {
    try {
      const body = { text, revision: base.revision };
      loading.replace(await api("put", "/servers/{server}/policy", { path: { server }, body }));
      setDraft(server, undefined);
      tell("Saved.");
    } catch (error) {
      if (!hasStatus(error, 409)) throw error;
      loading.reload();
      throw new Error("Not saved, since the file has changed. Your text is kept.");
    }
  }

  return { loading, save };
}
