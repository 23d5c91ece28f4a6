// Characters that a reader would not see, or that change how others are shown.

export const INVISIBLE = /(?![ \n\t])[\p{Cc}\p{Cf}\p{Cs}\p{Co}\p{Z}\p{Default_Ignorable_Code_Point}\u2800]/u;

// With one group, so that split() leaves the runs at the odd places.
const RUNS_IN_BLOCK = new RegExp(`((?:${INVISIBLE.source}){1,64})`, "u");
const RUNS_IN_LINE = new RegExp(`((?:${INVISIBLE.source}|[\\n\\t]){1,64})`, "u");

export const codePointName = (code: number) => `U+${code.toString(16).toUpperCase().padStart(4, "0")}`;

const names = (run: string) => Array.from(run, (each) => codePointName(each.codePointAt(0) ?? 0)).join(" ");

/** Ordinary text at the even places, and the names of invisible characters at the odd ones. */
export function splitInvisible(text: string, keepLines: boolean) {
  return text
    .split(keepLines ? RUNS_IN_BLOCK : RUNS_IN_LINE)
    .map((part, at) => (at % 2 ? names(part) : part));
}

/** For places that cannot hold markup. */
export function spellOut(text: string, keepLines = false) {
  return splitInvisible(text, keepLines)
    .map((part, at) => (at % 2 ? `⟨${part}⟩` : part))
    .join("");
}
