import { useEffect, useState } from "preact/hooks";
import { csrf, signedIn } from "../api/client";
import { atTokenLink, resumeSession } from "../state/session";
import { useStore } from "../state/store";
import { Spinner } from "../ui/Loaded";
import { Toast } from "../ui/Toast";
import { Frame } from "./Frame";
import { SignIn } from "./SignIn";

export function App() {
  const user = useStore(signedIn);
  const [start, setStart] = useState<{ error?: unknown }>();

  useEffect(() => {
    function resume() {
      resumeSession().then(
        () => setStart({}),
        (error: unknown) => setStart({ error }),
      );
    }
    resume();
    // A sign-in link that is pasted into an open tab does not reload it.
    const onHashChange = () => atTokenLink() && resume();
    addEventListener("hashchange", onHashChange);
    return () => removeEventListener("hashchange", onHashChange);
  }, []);

  return (
    <>
      {user ? (
        <Frame key={user.name} user={user} />
      ) : start ? (
        <SignIn error={start.error} ended={csrf.value !== undefined} onTry={() => setStart({})} />
      ) : (
        <Spinner />
      )}
      <Toast />
    </>
  );
}
