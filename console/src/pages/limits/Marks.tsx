import type { Mark } from "../../api/types";
import { Table } from "../../ui/Layout";
import { Paged } from "../../ui/Paged";
import { Countdown } from "../../ui/Time";
import { Untrusted } from "../../ui/Untrusted";

export function Marks({ marks }: { marks: Mark[] }) {
  return (
    <>
      <div>
        <h2>Marks</h2>
        <p class="muted">
          {marks.length === 0
            ? "No caller has a mark."
            : "What callers have touched, which narrows what they may do next."}
        </p>
      </div>
      {marks.length > 0 && (
        <div class="card flush">
          <Paged items={marks} size={50}>
            {(page) => (
              <Table name="Marks" columns={["Caller", "Mark", "Server", "Set by", "Ends in"]}>
                {page.map(({ caller, mark, server, by, expires }, at) => (
                  <tr key={at}>
                    {Object.entries({ Caller: caller, Mark: mark, Server: server, "Set by": by }).map(
                      ([label, text]) => (
                        <td key={label} data-label={label}>
                          <Untrusted text={text} />
                        </td>
                      ),
                    )}
                    <td data-label="Ends in">
                      <Countdown to={expires} />
                    </td>
                  </tr>
                ))}
              </Table>
            )}
          </Paged>
        </div>
      )}
    </>
  );
}
