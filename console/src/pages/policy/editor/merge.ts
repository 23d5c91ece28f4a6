import { diff3Merge } from "node-diff3";
import { lineEndOf } from "./view";

const linesOf = (text: string): string[] => text.match(/[^\n]*\n/g) ?? [];
const wordsOf = (text: string): string[] => text.match(/[\w.*-]+|[^]/gu) ?? [];

/** The one edit that makes `edited` of `base`, as late as it can stand. */
function editOf(base: string[], edited: string[]) {
  const most = Math.min(base.length, edited.length);
  let from = 0;
  while (from < most && base[from] === edited[from]) from++;
  let kept = 0;
  while (from + kept < most && base.at(-1 - kept) === edited.at(-1 - kept)) kept++;
  return { from, to: base.length - kept, insert: edited.slice(from, edited.length - kept).join("") };
}

type Edit = ReturnType<typeof editOf>;

/** Two edits that touch must not run into one word, and an insertion must not lose the line that it belongs under. */
function canAdjoin(first: Edit, second: Edit) {
  const isInsertion = ({ from, to }: Edit) => from === to;
  const removesLines = first.insert.split("\n").length - 1 < first.to - first.from;
  if (first.insert.endsWith("\n") || second.insert.endsWith("\n"))
    return !(isInsertion(second) && removesLines);
  return (
    isInsertion(first) && isInsertion(second) && (/,\s*$/.test(first.insert) || second.insert.startsWith(","))
  );
}

/** Takes each side for one edit, so that two insertions stay whole even where they have parts in common. */
function mergeWhole(cut: (text: string) => string[], was: string, mine: string, theirs: string) {
  const base = cut(was);
  const own = editOf(base, cut(mine));
  const other = editOf(base, cut(theirs));
  // Of two insertions at one place, the deeper one belongs to what stands before them.
  const order =
    own.from - other.from || own.to - other.to || other.insert.search(/\S/) - own.insert.search(/\S/);
  const [first, second] = order < 0 ? [own, other] : [other, own];
  if (first.to > second.from || (first.to === second.from && !canAdjoin(first, second))) return undefined;
  const between = (from: number, to?: number) => base.slice(from, to).join("");
  return (
    between(0, first.from) +
    first.insert +
    between(first.to, second.from) +
    second.insert +
    between(second.to)
  );
}

function mergeInParts(base: string, mine: string, theirs: string) {
  const parts = diff3Merge(linesOf(mine), linesOf(base), linesOf(theirs)).map(({ ok, conflict }) => {
    if (ok) return ok.join("");
    const sides = [conflict.o.join(""), conflict.a.join(""), conflict.b.join("")] as const;
    const isOneLine = [conflict.o, conflict.a, conflict.b].every((lines) => lines.length === 1);
    return mergeWhole(isOneLine ? wordsOf : linesOf, ...sides);
  });
  return parts.includes(undefined) ? undefined : parts.join("");
}

/** Both edits of `base`, or undefined if they change the same words. The result may still be no valid policy. */
export function merge(base: string, mine: string, theirs: string) {
  const plain = (text: string) => text.replaceAll("\r\n", "\n").replace(/\n?$/, "\n");
  const sides = [plain(base), plain(mine), plain(theirs)] as const;
  const merged = sides[1] === sides[2] ? sides[1] : (mergeWhole(linesOf, ...sides) ?? mergeInParts(...sides));
  return merged?.replaceAll("\n", lineEndOf(theirs));
}
