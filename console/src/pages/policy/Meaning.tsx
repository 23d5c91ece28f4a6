import { useCallback } from "preact/hooks";
import { api } from "../../api/client";
import type { Change } from "../../api/types";
import { useLoad, withoutStale } from "../../api/useLoad";
import { counted, sentence } from "../../text/format";
import { Badge, type Tone } from "../../ui/Badge";
import { Panel } from "../../ui/Layout";
import { Loaded } from "../../ui/Loaded";
import { Paged } from "../../ui/Paged";
import { Untrusted } from "../../ui/Untrusted";

const KINDS = {
  wider: ["bad", "Wider", "No longer"],
  unknown: ["warn", "Cannot tell", "Check by hand"],
  narrower: ["good", "Narrower", "Now"],
} satisfies Record<string, [Tone, string, string]>;

function Item({
  kind,
  of,
  demand,
  rule,
  example_text: call,
  example,
}: Change & { kind: keyof typeof KINDS }) {
  const [tone, word, verb] = KINDS[kind];
  return (
    <li>
      <div class="row">
        <strong class="grow clamp">
          <Untrusted mono text={of.join(", ")} />
        </strong>
        <Badge tone={tone}>{word}</Badge>
      </div>
      <Untrusted text={`${verb}: ${demand} (${rule})`} />
      {example && call && (
        <p class="muted">
          For example, <Untrusted mono text={call} /> was {sentence(example.old).toLowerCase()}, and is now{" "}
          {sentence(example.new).toLowerCase()}.
        </p>
      )}
    </li>
  );
}

/** What the draft admits that the file does not, and the other way round, as `callgate diff` has it. */
export function Meaning({ server, text, revision }: { server: string; text: string; revision: string }) {
  const loading = useLoad(
    useCallback(
      (signal) => api("post", "/servers/{server}/policy/diff", { path: { server }, body: { text }, signal }),
      [server, text],
    ),
    undefined,
    revision,
  );
  return (
    <Panel title="What changes">
      <Loaded from={withoutStale(loading)} meanwhile="Comparing…">
        {(diff) => (
          <>
            <p role="status">
              <strong>
                {diff.wider.length > 0
                  ? `It gets wider in ${counted(diff.wider.length, "way")}.`
                  : diff.unknown.length > 0
                    ? "It may get wider."
                    : "Nothing gets wider."}
              </strong>
            </p>
            <Paged
              items={(["wider", "unknown", "narrower"] as const).flatMap((kind) =>
                diff[kind].map((change) => ({ kind, ...change })),
              )}
              size={10}
            >
              {(page) => (
                <ul class="findings">
                  {page.map((change, at) => (
                    <Item key={at} {...change} />
                  ))}
                </ul>
              )}
            </Paged>
          </>
        )}
      </Loaded>
    </Panel>
  );
}
