import { Empty } from "./Layout";

export function NoSuchServer({ hasOthers }: { hasOthers: boolean }) {
  return hasOthers ? (
    <Empty icon="servers" title="No such server">
      It may have left the config. Choose another above.
    </Empty>
  ) : (
    <Empty icon="servers" title="No servers">
      Add one under <code>servers</code> in the config, which callgate takes up within a second. On a desktop,
      run <code>callgate wrap</code>.
    </Empty>
  );
}
