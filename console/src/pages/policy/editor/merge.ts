import { Chunk } from "@codemirror/merge";
import { Text } from "@codemirror/state";
import { lineEndOf } from "./view";

/** Chunks are exact only away from a document's ends, so a line is added at each. */
const lines = (text: string) => Text.of(["^", ...text.split(/\r?\n/), "$"]);

function edits(base: Text, edited: Text) {
  return Chunk.build(base, edited).map(({ fromA, toA, fromB, toB }) => ({
    from: fromA,
    to: toA,
    insert: edited.sliceString(fromB, toB),
  }));
}

/** Both edits of `base`, or undefined if they touch the same or neighbouring lines. */
export function merge(base: string, mine: string, theirs: string) {
  const original = lines(base);
  const all = [...edits(original, lines(mine)), ...edits(original, lines(theirs))].sort(
    (a, b) => a.from - b.from,
  );
  let merged = "";
  let copied = 0;
  for (const [at, { from, to, insert }] of all.entries()) {
    if (at > 0 && from <= copied) return undefined;
    merged += original.sliceString(copied, from) + insert;
    copied = to;
  }
  return (merged + original.sliceString(copied)).slice(2, -2).replaceAll("\n", lineEndOf(theirs));
}
