// Unsaved policy texts, by server. They outlive navigation and signing in again, but not the tab.
import type { PolicyFile } from "../api/types";
import { Store } from "./store";

export interface Draft {
  /** The file as it was when the editing began. */
  base: PolicyFile;
  text: string;
}

export const drafts = new Store<ReadonlyMap<string, Draft>>(new Map());

export function setDraft(server: string, draft: Draft | undefined) {
  const all = new Map(drafts.value);
  if (draft && draft.text !== draft.base.text) all.set(server, draft);
  else all.delete(server);
  drafts.set(all);
}

addEventListener("beforeunload", (event) => {
  if (drafts.value.size > 0) event.preventDefault();
});
