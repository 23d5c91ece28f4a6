import { useCallback, useRef } from "preact/hooks";
import { api } from "../../api/client";
import type { Diagnostic, PolicyFile } from "../../api/types";
import { useLoad, withoutStale } from "../../api/useLoad";
import { type Draft, drafts, setDraft } from "../../state/drafts";
import { link, replace } from "../../state/route";
import { useStore } from "../../state/store";
import { sleep } from "../../state/waiting";
import { Empty } from "../../ui/Layout";
import { Loaded } from "../../ui/Loaded";
import { Notice } from "../../ui/Notice";
import { Untrusted } from "../../ui/Untrusted";
import { Conflict } from "./Conflict";
import { Diagnostics, hasMistakes } from "./Diagnostics";
import { Diff } from "./editor/Diff";
import { Editor, type EditorHandle } from "./editor/Editor";
import { FileBar } from "./FileBar";
import { Meaning } from "./Meaning";
import { ReplayPanel } from "./ReplayPanel";
import { TryCall } from "./TryCall";
import { usePolicyFile } from "./usePolicyFile";

const TYPING_PAUSE_MS = 250;

interface Props {
  server: string;
  reviewing: boolean;
  /** The tool to offer for a trial call. */
  tool: string;
}

function Editing({
  server,
  reviewing,
  tool,
  file,
  save,
  saving,
}: Props & { file: PolicyFile; save: (draft: Draft) => Promise<void>; saving: boolean }) {
  // Only after a scan can the loader tell a misspelt name.
  const scan = useLoad(
    useCallback(
      (signal) => api("get", "/servers/{server}/tools/names", { path: { server }, signal }),
      [server],
    ),
  ).data;
  const draft = useStore(drafts).get(server);
  const { base, text } = draft ?? { base: file, text: file.text };
  const editor = useRef<EditorHandle>(null);
  const validation = useLoad(
    useCallback(
      async (signal) => {
        await sleep(TYPING_PAUSE_MS, signal);
        return api("post", "/servers/{server}/policy/validate", { path: { server }, body: { text }, signal });
      },
      [server, text],
    ),
    undefined,
    `${scan?.scanned} ${file.in_force}`,
  );
  const diagnostics = withoutStale(validation).data;
  const conflict = !saving && base.revision !== file.revision;

  const show = (changes: boolean) =>
    replace(link("policy", server, { view: changes ? "changes" : "", tool }));
  function reveal(diagnostic: Diagnostic) {
    show(false);
    // The editor cannot take the focus until it is shown again.
    requestAnimationFrame(() => editor.current?.reveal(diagnostic));
  }

  return (
    <>
      {file.why_not_save !== null && (
        <Notice tone="plain">
          <strong>You can try changes here, but not save them:</strong> <Untrusted text={file.why_not_save} />
        </Notice>
      )}
      {file.shared_with.length > 0 && (
        <Notice tone="info">This file also governs {file.shared_with.join(", ")}.</Notice>
      )}
      {file.includes.length > 0 && (
        <Notice tone="plain">
          A call must also pass <Untrusted mono text={file.includes.join(", ")} />, which cannot be edited
          here.
        </Notice>
      )}
      {draft && conflict && (
        <Conflict
          server={server}
          draft={draft}
          file={file}
          onResolve={(resolved) => setDraft(server, resolved)}
        />
      )}
      <div class="with-aside">
        <section class="card flush" aria-label="File">
          <FileBar
            file={file}
            text={text}
            changed={draft !== undefined}
            reviewing={reviewing}
            mistaken={hasMistakes(diagnostics ?? [])}
            onView={show}
            onDiscard={() => setDraft(server, undefined)}
            onSave={() => save({ base, text }).then(() => show(false))}
          />
          <div hidden={reviewing}>
            <Editor
              handle={editor}
              text={text}
              file={file.file}
              diagnostics={diagnostics}
              onChange={(edited) => setDraft(server, { base, text: edited })}
            />
          </div>
          {reviewing &&
            (draft ? (
              <Diff label="Your changes" before={base.text} after={text} />
            ) : (
              <Empty icon="policy" title="No changes">
                Edit the text, or draft a change to a tool from{" "}
                <a href={link("servers", server)}>its server's page</a>.
              </Empty>
            ))}
          <Diagnostics validation={validation} file={file.file} onReveal={reveal} />
        </section>
        <div class="stack">
          {reviewing && draft && <Meaning server={server} text={text} revision={file.revision} />}
          <ReplayPanel server={server} text={text} automatic={reviewing && draft !== undefined} />
          <TryCall server={server} text={draft?.text} firstTool={tool} tools={scan?.names} />
        </div>
      </div>
    </>
  );
}

export function Workbench(props: Props) {
  const { loading, ...saver } = usePolicyFile(props.server);
  return <Loaded from={loading}>{(file) => <Editing {...props} file={file} {...saver} />}</Loaded>;
}
