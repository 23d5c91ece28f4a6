import { useEffect, useRef, useState } from "preact/hooks";
import { api } from "../api/client";
import { goToProvider, signIn } from "../state/session";
import { TextField } from "../ui/Fields";
import { Form } from "../ui/Form";
import { Failure, Notice } from "../ui/Notice";

interface Props {
  /** Why the link or the earlier session did not do. */
  error: unknown;
  /** This tab had a session, which callgate no longer accepts. */
  ended: boolean;
  onTry: () => void;
}

export function SignIn({ error, ended, onTry }: Props) {
  const [token, setToken] = useState("");
  const [provider, setProvider] = useState<string | null>(null);
  const ref = useRef<HTMLElement>(null);
  useEffect(() => {
    document.title = "Sign in · callgate";
    ref.current?.querySelector("input")?.focus();
    api("get", "/sign-in", {}).then(
      (answer) => setProvider(answer.provider),
      () => setProvider(null),
    );
  }, []);

  function submit() {
    onTry();
    return signIn(token.trim());
  }

  return (
    <main ref={ref} class="sign-in card stack">
      <img src="./icon.svg" alt="" width={40} height={40} />
      <h1>Sign in to callgate</h1>
      {ended && (
        <Notice tone="info">Your sign-in has ended. What you had not saved in this tab is kept.</Notice>
      )}
      {provider && (
        <Form submit={`Sign in with ${provider}`} onSubmit={goToProvider}>
          <p>Use your company account, or else a token below.</p>
        </Form>
      )}
      <Form submit="Sign in" onSubmit={submit}>
        <TextField label="Admin token" type="password" required value={token} onChange={setToken} />
        {error !== undefined && <Failure error={error} />}
      </Form>
      <p class="muted">
        Use your token from <code>admin</code> in the config, or the link that callgate printed when it
        started. A caller's grant does not open the console.
      </p>
    </main>
  );
}
