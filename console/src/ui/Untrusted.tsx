import { useMemo } from "preact/hooks";
import { spellOut, splitInvisible } from "../text/invisible";

/** Beyond this, an element for each would stall the page. */
const MOST_PARTS = 200;
/** Laying out one paragraph of a megabyte can stall it too, so long text is cut up, at a line end or a space if possible. */
const PIECE_LENGTH = 3000;
const PIECE = new RegExp(
  `[^]{1,${PIECE_LENGTH}}$|[^]{1000,${PIECE_LENGTH}}\\n|[^]{1000,${PIECE_LENGTH}} |[^]{${PIECE_LENGTH}}`,
  "gu",
);

function marked(text: string, keepLines: boolean) {
  return splitInvisible(text, keepLines).map((part, at) =>
    at % 2 ? <mark title="Not normally visible">{part}</mark> : part,
  );
}

function content(text: string, keepLines: boolean) {
  if (text.length <= PIECE_LENGTH) return marked(text, keepLines);
  const plain = splitInvisible(text, keepLines).length > MOST_PARTS;
  return text.match(PIECE)?.map((piece, at) => (
    <span key={at} class="piece">
      {plain ? spellOut(piece, keepLines) : marked(piece, keepLines)}
    </span>
  ));
}

interface Props {
  text: string;
  /** Keeps line breaks and tabs, which are otherwise marked. */
  block?: boolean;
  mono?: boolean;
}

/** The one way to show text that an agent or a server chose. It can neither hide nor reorder anything. */
export function Untrusted({ text, block = false, mono = false }: Props) {
  return (
    <bdi dir="ltr" class={`untrusted${block ? " block" : ""}${mono ? " mono" : ""}`}>
      {useMemo(() => content(text, block), [text, block])}
    </bdi>
  );
}
