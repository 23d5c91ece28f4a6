// Colours come from the page's variables, which reach into the shadow root.
import { HighlightStyle, syntaxHighlighting } from "@codemirror/language";
import { EditorView } from "@codemirror/view";
import { tags } from "@lezer/highlight";

const highlighting = HighlightStyle.define([
  { tag: tags.propertyName, color: "var(--accent)" },
  { tag: tags.string, color: "var(--good)" },
  { tag: tags.comment, color: "var(--muted)", fontStyle: "italic" },
  { tag: [tags.punctuation, tags.meta], color: "var(--muted)" },
  { tag: [tags.labelName, tags.typeName], color: "var(--warn)" },
]);

// CodeMirror's own underline is a data: image, which the CSP forbids.
const underline = (colour: string) => ({
  backgroundImage: "none",
  textDecoration: `underline wavy var(--${colour})`,
});
const tint = (colour: string) => `color-mix(in srgb, var(--${colour}) 12%, transparent)`;

const theme = EditorView.theme({
  "&": { maxHeight: "var(--editor-height)" },
  "&.cm-focused": { outline: "2px solid var(--accent)", outlineOffset: "-2px" },
  ".cm-scroller": { overflow: "auto", font: "var(--editor-size)/1.65 var(--mono)" },
  ".cm-content": { padding: "10px 0", caretColor: "var(--text)" },
  ".cm-gutters": { background: "transparent", color: "var(--muted)", border: "none" },
  ".cm-lineNumbers .cm-gutterElement": { minWidth: "40px", paddingRight: "8px" },
  ".cm-activeLine": { background: "color-mix(in srgb, var(--accent) 6%, transparent)" },
  ".cm-specialChar": { color: "var(--bad)", background: "var(--bad-wash)", fontSize: "0.8em" },
  ".cm-tooltip": {
    background: "var(--surface)",
    border: "1px solid var(--edge)",
    maxWidth: "min(80vw, 480px)",
  },
  ".cm-lintRange-error": { ...underline("bad"), backgroundColor: "var(--bad-wash)" },
  ".cm-lintRange-warning": { ...underline("warn"), backgroundColor: "var(--warn-wash)" },
  "&.cm-merge-b .cm-changedLine": { background: "var(--good-wash)" },
  "&.cm-merge-b .cm-changedText": { background: tint("good") },
  ".cm-deletedChunk": { background: "var(--bad-wash)" },
  "&.cm-merge-b .cm-deletedChunk .cm-deletedText": { background: tint("bad") },
  ".cm-changeGutter": { width: "14px", textAlign: "center" },
  "&.cm-merge-b .cm-changedLineGutter": {
    background: "none",
    "&::before": { content: '"+"', color: "var(--good)" },
  },
  "&.cm-merge-b .cm-deletedLineGutter": {
    background: "none",
    "&::before": { content: '"−"', color: "var(--bad)" },
  },
  ".cm-collapsedLines": { background: "var(--sunken)", color: "var(--muted)" },
});

export const appearance = [theme, syntaxHighlighting(highlighting)];
