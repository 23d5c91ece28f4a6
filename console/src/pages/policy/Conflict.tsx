import { useCallback } from "preact/hooks";
import { api } from "../../api/client";
import type { PolicyFile } from "../../api/types";
import { useLoad, withoutStale } from "../../api/useLoad";
import type { Draft } from "../../state/drafts";
import { Button } from "../../ui/Button";
import { Notice } from "../../ui/Notice";
import { hasMistakes } from "./Diagnostics";
import { Diff } from "./editor/Diff";
import { merge } from "./editor/merge";

interface Props {
  server: string;
  draft: Draft;
  file: PolicyFile;
  onResolve: (draft: Draft) => void;
}

/** Neither way out saves anything: the result is shown against the new file first. */
export function Conflict({ server, draft: { base, text }, file, onResolve }: Props) {
  const attempt = useLoad(
    useCallback(
      async (signal) => {
        const isValid = async (text: string) =>
          !hasMistakes(
            await api("post", "/servers/{server}/policy/validate", {
              path: { server },
              body: { text },
              signal,
            }),
          );
        const both = merge(base.text, text, file.text);
        // Two entries for one tool merge as text, and then are a mistake that neither had.
        const clashes =
          both === undefined ||
          (!(await isValid(both)) && (await isValid(text)) && (await isValid(file.text)));
        return { both: clashes ? undefined : both };
      },
      [server, base.text, text, file.text],
    ),
  );
  const known = withoutStale(attempt).data;
  const merged = known?.both;
  return (
    <section class="card flush conflict" aria-label="The other change">
      <Notice
        tone="warn"
        actions={
          <>
            {merged !== undefined && (
              <Button onClick={() => onResolve({ base: file, text: merged })}>Keep both</Button>
            )}
            <Button onClick={() => onResolve({ base: file, text })}>Keep only mine</Button>
          </>
        }
      >
        <strong>The file changed while you were editing.</strong> This is the other change
        {known && merged === undefined && ", which touches the same lines as yours"}.
      </Notice>
      <Diff label="The other change" before={base.text} after={file.text} />
    </section>
  );
}
