import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { setDiagnostics } from "@codemirror/lint";
import { diff } from "@codemirror/merge";
import { Compartment, type Text } from "@codemirror/state";
import { EditorView, highlightActiveLine, keymap } from "@codemirror/view";
import type { Ref } from "preact";
import { useImperativeHandle, useLayoutEffect, useRef } from "preact/hooks";
import type { Diagnostic } from "../../../api/types";
import { spellOut } from "../../../text/invisible";
import { lineEndOf, mountView } from "./view";

const undoing = new Compartment();

export interface EditorHandle {
  reveal: (diagnostic: Diagnostic) => void;
}

interface Props {
  handle: Ref<EditorHandle>;
  text: string;
  file: string;
  /** Undefined while they are not known for this text. */
  diagnostics: Diagnostic[] | undefined;
  onChange: (text: string) => void;
}

/** The word at a diagnostic's place. Its column counts code points, and CodeMirror counts UTF-16 units. */
function rangeOf(doc: Text, { line, column }: Diagnostic) {
  const { from, text } = doc.line(Math.min(Math.max(line, 1), doc.lines));
  const start = Array.from(text)
    .slice(0, Math.max(column - 1, 0))
    .join("").length;
  const length = /^.[^\s:,\]}]*/u.exec(text.slice(start))?.[0].length ?? 0;
  return { from: from + start, to: from + start + length };
}

export function Editor(props: Props) {
  const { handle, text, file, diagnostics } = props;
  const host = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView>();
  const latest = useRef(props);
  latest.current = props;
  /** The text that the view holds, by which a change from outside is told from typing. */
  const held = useRef(text);

  useLayoutEffect(() => {
    if (!host.current) return;
    const reportTyping = EditorView.updateListener.of(({ docChanged, state: { doc }, transactions }) => {
      if (!docChanged || transactions.some((each) => each.isUserEvent("load"))) return;
      held.current = doc.sliceString(0, doc.length, lineEndOf(held.current));
      latest.current.onChange(held.current);
    });
    // Tab is left alone, so that the keyboard can leave the editor.
    const keys = keymap.of([...defaultKeymap, ...historyKeymap]);
    view.current = mountView(host.current, "Policy", held.current, [
      undoing.of(history()),
      highlightActiveLine(),
      keys,
      reportTyping,
    ]);
    return () => view.current?.destroy();
  }, []);

  useLayoutEffect(() => {
    if (!view.current || text === held.current) return;
    held.current = text;
    const wanted = text.replaceAll("\r\n", "\n");
    // Only what differs is replaced, so that the cursor stays.
    const changes = diff(view.current.state.doc.toString(), wanted, { scanLimit: 500 }).map(
      ({ fromA, toA, fromB, toB }) => ({ from: fromA, to: toA, insert: wanted.slice(fromB, toB) }),
    );
    // The history starts afresh, since an undo would take back what somebody else wrote.
    view.current.dispatch({ changes, userEvent: "load", effects: undoing.reconfigure([]) });
    view.current.dispatch({ effects: undoing.reconfigure(history()) });
  }, [text]);

  useLayoutEffect(() => {
    if (!view.current || !diagnostics) return;
    const { state } = view.current;
    const marks = diagnostics
      .filter((each) => each.file === file)
      .map((each) => ({
        ...rangeOf(state.doc, each),
        severity: each.severity === "mistake" ? ("error" as const) : ("warning" as const),
        message: spellOut(each.message),
      }));
    view.current.dispatch(setDiagnostics(state, marks));
  }, [diagnostics, file]);

  useImperativeHandle(handle, () => ({
    reveal(diagnostic) {
      if (!view.current) return;
      const anchor = rangeOf(view.current.state.doc, diagnostic).from;
      view.current.dispatch({ selection: { anchor }, scrollIntoView: true });
      view.current.focus();
    },
  }));

  return <div ref={host} class="editor" />;
}
