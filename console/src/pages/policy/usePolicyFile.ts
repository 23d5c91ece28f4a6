import { useCallback, useState } from "preact/hooks";
import { api, hasStatus } from "../../api/client";
import type { PolicyFile } from "../../api/types";
import { useLoad } from "../../api/useLoad";
import { type Draft, drafts, setDraft } from "../../state/drafts";
import { tell } from "../../state/toasts";

const soonerUntilInForce = (file: PolicyFile) => (file.in_force ? 3000 : 1000);

/** A server's policy file as it is on the disk, and the way to save it. */
export function usePolicyFile(server: string) {
  const loading = useLoad(
    useCallback((signal) => api("get", "/servers/{server}/policy", { path: { server }, signal }), [server]),
    soonerUntilInForce,
  );

  const [saving, setSaving] = useState(false);

  async function save({ base, text }: Draft) {
    setSaving(true);
    try {
      const body = { text, revision: base.revision };
      const saved = await api("put", "/servers/{server}/policy", { path: { server }, body });
      const latest = drafts.value.get(server)?.text ?? base.text;
      loading.replace(saved);
      setDraft(server, latest === text ? undefined : { base: saved, text: latest });
      tell(latest === text ? "Saved." : "Saved, but not what you typed meanwhile.");
    } catch (error) {
      if (!hasStatus(error, 409)) throw error;
      loading.reload();
      throw new Error("Not saved, since the file has changed. Your text is kept.");
    } finally {
      setSaving(false);
    }
  }

  return { loading, save, saving };
}
