import { useMemo } from "preact/hooks";
import { Untrusted } from "./Untrusted";

/** With one group, so that split() leaves the strings at the odd places. */
const STRING = /("[^"\\]*(?:\\.[^"\\]*)*")/;
/** Beyond this many, a box for each would stall the page. */
const MOST_TEXTS = 200;

/** Pieces of JSON at the even places, and the texts with line breaks between them at the odd ones. */
function splitTexts(json: string) {
  const parts: string[] = [];
  let plain = "";
  for (const [at, piece] of json.split(STRING).entries()) {
    const text = at % 2 && parts.length < 2 * MOST_TEXTS ? (JSON.parse(piece) as string) : "";
    if (text.includes("\n")) {
      parts.push(plain, text);
      plain = "";
    } else {
      plain += piece;
    }
  }
  return [...parts, plain];
}

/**
 * Indented JSON as it was written, so that no number is rounded. A text of several lines gets a box, in which it
 * cannot pass for part of the structure.
 */
export function Json({ text }: { text: string }) {
  return (
    <>
      {useMemo(() => splitTexts(text), [text]).map((part, at) =>
        at % 2 ? (
          <div key={at} class="nested-text">
            <Untrusted block text={part} />
          </div>
        ) : (
          <Untrusted key={at} block mono text={at > 0 ? part.replace(/^,?\n/, "") : part} />
        ),
      )}
    </>
  );
}
