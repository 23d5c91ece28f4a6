import { api } from "../../api/client";
import { drafts, setDraft } from "../../state/drafts";
import { go, link } from "../../state/route";
import { tell } from "../../state/toasts";

export type ToolChange =
  { change: "allow" | "deny" | "approve" } | { change: "limit"; limit: string; keep: boolean };

/** Adds to the unsaved draft, if there is one, so that several tools can be changed in one save. */
export async function draftChange(server: string, tool: string, change: ToolChange) {
  const path = { server };
  const earlier = drafts.value.get(server);
  const base = earlier?.base ?? (await api("get", "/servers/{server}/policy", { path }));
  const before = earlier?.text ?? base.text;
  const { text } = await api("post", "/servers/{server}/policy/draft", {
    path,
    body: { text: before, tool, ...change },
  });
  if (text === before) return tell(`The ${earlier ? "draft" : "policy"} does that already.`);
  setDraft(server, { base, text });
  go(link("policy", server, { view: "changes", tool }));
}
