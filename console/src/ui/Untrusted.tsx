import { spellOut, splitInvisible } from "../text/invisible";

/** Beyond this, an element for each would stall the page. */
const MOST_PARTS = 4000;

interface Props {
  text: string;
  /** Keeps line breaks and tabs, which are otherwise marked. */
  block?: boolean;
  mono?: boolean;
}

/** The one way to show text that an agent or a server chose. It can neither hide nor reorder anything. */
export function Untrusted({ text, block = false, mono = false }: Props) {
  const parts = splitInvisible(text, block);
  return (
    <bdi dir="ltr" class={`untrusted${block ? " block" : ""}${mono ? " mono" : ""}`}>
      {parts.length > MOST_PARTS
        ? spellOut(text, block)
        : parts.map((part, at) => (at % 2 ? <mark title="Not normally visible">{part}</mark> : part))}
    </bdi>
  );
}
