import { useState } from "preact/hooks";
import { api } from "../../api/client";
import { keepToken } from "../../state/tokens";
import { spellOut } from "../../text/invisible";
import { Button } from "../../ui/Button";
import { Dialog } from "../../ui/Dialog";
import { type Option, SelectField } from "../../ui/Fields";
import { Form } from "../../ui/Form";
import { Untrusted } from "../../ui/Untrusted";

const OVERLAPS: Option[] = [
  ["0s", "At once, as it may have leaked"],
  ["1h", "In an hour"],
  ["24h", "In a day"],
  ["7d", "In 7 days"],
];

export function RotateButton({ name, onRotated }: { name: string; onRotated: () => void }) {
  const [asking, setAsking] = useState(false);
  const [overlap, setOverlap] = useState("24h");
  async function rotate(close: () => void) {
    const token = await api("post", "/grants/{name}/rotate", { path: { name }, body: { overlap } });
    close();
    keepToken(token);
    onRotated();
  }
  return (
    <>
      <Button class="small" needs="admin" label={`Rotate ${spellOut(name)}`} onClick={() => setAsking(true)}>
        Rotate
      </Button>
      {asking && (
        <Dialog title="Give this grant a new token?" onClose={() => setAsking(false)}>
          {(close) => (
            <Form
              submit="Rotate"
              onSubmit={() => rotate(close)}
              actions={<Button onClick={close}>Cancel</Button>}
            >
              <p>
                <Untrusted mono text={name} /> keeps its rights, counts and history.
              </p>
              <SelectField
                label="The old token ends"
                options={OVERLAPS}
                value={overlap}
                onChange={setOverlap}
              />
            </Form>
          )}
        </Dialog>
      )}
    </>
  );
}
