import { tell } from "../state/toasts";
import { Button } from "./Button";

export function CopyButton({
  text,
  label,
  onCopied,
}: {
  text: string;
  label: string;
  onCopied?: () => void;
}) {
  async function copy() {
    if (!isSecureContext)
      throw new Error("Browsers copy only on HTTPS or localhost. Select the text instead.");
    await navigator.clipboard.writeText(text);
    tell("Copied.");
    onCopied?.();
  }
  return (
    <Button label={label} onClick={copy}>
      Copy
    </Button>
  );
}
