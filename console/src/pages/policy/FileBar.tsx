import type { PolicyFile } from "../../api/types";
import { baseName } from "../../text/format";
import { Badge } from "../../ui/Badge";
import { Button } from "../../ui/Button";
import { CopyButton } from "../../ui/CopyButton";
import { ConfirmButton } from "../../ui/ConfirmButton";
import { Untrusted } from "../../ui/Untrusted";

function download(name: string, text: string) {
  const href = URL.createObjectURL(new Blob([text], { type: "application/yaml" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  URL.revokeObjectURL(href);
}

interface Props {
  file: PolicyFile;
  text: string;
  changed: boolean;
  reviewing: boolean;
  mistaken: boolean;
  onView: (changes: boolean) => void;
  onDiscard: () => void;
  onSave: () => Promise<void>;
}

export function FileBar({ file, text, changed, reviewing, mistaken, onView, onDiscard, onSave }: Props) {
  const name = baseName(file.file);
  const view = (word: string, changes: boolean) => (
    <button type="button" class="button" aria-pressed={reviewing === changes} onClick={() => onView(changes)}>
      {word}
    </button>
  );
  return (
    <div class="file-bar">
      <div class="row">
        <span class="segments" role="group" aria-label="View">
          {view("Edit", false)}
          {view("Changes", true)}
        </span>
        <span title={file.file}>
          <Untrusted mono text={name} />
        </span>
        {changed ? (
          <Badge tone="warn">Unsaved</Badge>
        ) : (
          <Badge tone={file.in_force ? "good" : "warn"}>
            {file.in_force ? "In force" : "Not in force yet"}
          </Badge>
        )}
      </div>
      <div class="row">
        {changed && (
          <ConfirmButton verb="Discard" question="Discard your changes?" onConfirm={onDiscard}>
            The text goes back to what is in the file.
          </ConfirmButton>
        )}
        {file.why_not_save !== null && (
          <>
            <CopyButton label="Copy the policy" text={text} />
            <Button onClick={() => download(name, text)}>Download</Button>
          </>
        )}
        {changed && reviewing && (
          <Button
            class="primary"
            whyNot={file.why_not_save ?? (mistaken && "Correct the mistakes first.")}
            onClick={onSave}
          >
            Save
          </Button>
        )}
        {changed && !reviewing && (
          <Button class="primary" onClick={() => onView(true)}>
            Review
          </Button>
        )}
      </div>
    </div>
  );
}
