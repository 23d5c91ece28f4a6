import { Untrusted } from "./Untrusted";

/** Where a rule stands. The whole path is shown, since two of a policy's files may have one name. */
export function RulePlace({ place, by_grant: byGrant }: { place?: string | null; by_grant?: boolean }) {
  return (
    <>
      {byGrant && "The grant's own policy, "}
      {place && <Untrusted mono text={place} />}
    </>
  );
}
