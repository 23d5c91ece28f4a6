import { useLayoutEffect } from "preact/hooks";
import { useLoad } from "../../api/useLoad";
import { drafts } from "../../state/drafts";
import { go, link, replace } from "../../state/route";
import { useStore } from "../../state/store";
import { SelectField } from "../../ui/Fields";
import { PageHead } from "../../ui/Layout";
import { Loaded } from "../../ui/Loaded";
import { NoSuchServer } from "../../ui/NoSuchServer";
import type { PageProps } from "../props";

// The editor is larger than all the rest of the console.
const loadWorkbench = () => import("./Workbench");

export function PolicyPage({ route, overview: { servers } }: PageProps) {
  const workbench = useLoad(loadWorkbench);
  const unsaved = useStore(drafts);
  const server = route.item ?? servers.find((name) => unsaved.has(name)) ?? servers[0];

  // Otherwise saving one server's draft would move on to another server.
  useLayoutEffect(() => {
    if (route.item === undefined && server !== undefined) replace(link("policy", server));
  }, [route.item, server]);

  return (
    <>
      <PageHead
        title="Policy"
        actions={
          <SelectField
            label="Server"
            value={server ?? ""}
            options={servers.map((name) => [name, unsaved.has(name) ? `${name} (unsaved)` : name])}
            onChange={(name) => go(link("policy", name))}
          />
        }
      >
        Edit the file, and see what would change before you save it.
      </PageHead>
      {server !== undefined && servers.includes(server) ? (
        <Loaded from={workbench}>
          {({ Workbench }) => (
            <Workbench
              key={server}
              server={server}
              reviewing={route.query.get("view") === "changes"}
              tool={route.query.get("tool") ?? ""}
            />
          )}
        </Loaded>
      ) : (
        <NoSuchServer hasOthers={servers.length > 0} />
      )}
    </>
  );
}
