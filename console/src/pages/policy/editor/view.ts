// What the editor and the diff have in common.
import { yaml } from "@codemirror/lang-yaml";
import type { Extension } from "@codemirror/state";
import { EditorView, highlightSpecialChars, lineNumbers } from "@codemirror/view";
import { codePointName, INVISIBLE } from "../../../text/invisible";
import { appearance } from "./appearance";

function markInvisible(code: number) {
  return Object.assign(document.createElement("span"), {
    className: "cm-specialChar",
    textContent: codePointName(code),
  });
}

/** In a shadow root CodeMirror adopts its style sheets, where it would otherwise add a <style> that the CSP forbids. */
export function mountView(host: HTMLElement, label: string, doc: string, extensions: Extension) {
  const root = host.shadowRoot ?? host.attachShadow({ mode: "open" });
  return new EditorView({
    root,
    parent: root,
    doc,
    extensions: [
      lineNumbers(),
      highlightSpecialChars({ addSpecialChars: INVISIBLE, render: markInvisible }),
      yaml(),
      appearance,
      EditorView.lineWrapping,
      EditorView.contentAttributes.of({ "aria-label": label, tabindex: "0" }),
      extensions,
    ],
  });
}

/** CodeMirror holds lines, so a file's CRLFs have to be put back. */
export const lineEndOf = (text: string) => (text.includes("\r\n") ? "\r\n" : "\n");
