import { api, csrf, hasStatus, signedIn } from "../api/client";
import type { Level } from "../api/types";
import { decode, link, replace } from "./route";

const LEVELS: Level[] = ["viewer", "approver", "admin"];
const TOKEN_LINK = "#token=";

export const may = (needs: Level) =>
  LEVELS.indexOf(signedIn.value?.level ?? "viewer") >= LEVELS.indexOf(needs);

export async function signIn(token: string) {
  const session = await api("post", "/session", { body: { token } });
  csrf.set(session.csrf);
  signedIn.set(session.user);
}

export async function signOut() {
  await api("delete", "/session", {});
  csrf.set(undefined);
  signedIn.set(undefined);
}

export const atTokenLink = () => location.hash.startsWith(TOKEN_LINK);

/** Signs in by the link in the address, or else carries on with this browser's session. */
export async function resumeSession() {
  if (atTokenLink()) {
    const token = decode(location.hash.slice(TOKEN_LINK.length));
    replace(link("approvals"));
    return signIn(token);
  }
  if (!csrf.get()) return;
  try {
    signedIn.set(await api("get", "/session", {}));
  } catch (error) {
    if (!hasStatus(error, 401, 403)) throw error;
  }
}
