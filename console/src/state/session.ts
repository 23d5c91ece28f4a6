import { api, csrf, hasStatus, sharedCsrf, signedIn } from "../api/client";
import type { Level, User } from "../api/types";
import { decode, link, replace } from "./route";
import { saved } from "./saved";

const LEVELS: Level[] = ["viewer", "approver", "admin"];
const TOKEN_LINK = "#token=";

export const may = (needs: Level) =>
  LEVELS.indexOf(signedIn.value?.level ?? "viewer") >= LEVELS.indexOf(needs);

/** The page that somebody was on before they went to the identity provider. */
const wantedPage = saved("wanted-page");

function begin(session: { csrf: string; user: User }) {
  sharedCsrf.set(session.csrf);
  csrf.set(session.csrf);
  signedIn.set(session.user);
}

export async function signIn(token: string) {
  begin(await api("post", "/session", { body: { token } }));
}

export async function goToProvider() {
  const { url } = await api("post", "/sign-in", { body: {} });
  wantedPage.set(location.hash);
  location.assign(url);
}

async function comeBackFromProvider() {
  const query = location.search.slice(1);
  replace(location.pathname + (wantedPage.get() ?? ""));
  wantedPage.set(undefined);
  begin(await api("put", "/sign-in", { body: { query } }));
}

export async function signOut() {
  await api("delete", "/session", {});
  sharedCsrf.set(undefined);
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
  if (new URLSearchParams(location.search).has("state")) return comeBackFromProvider();
  return joinSharedSession();
}

async function joinSharedSession() {
  const token = sharedCsrf.get();
  let user: User | undefined;
  try {
    // The tab takes the token only together with the name that it stands for.
    if (token) user = await api("get", "/session", { csrf: token });
  } catch (error) {
    if (!hasStatus(error, 401, 403)) throw error;
  }
  if (token !== sharedCsrf.get()) return;
  csrf.set(token);
  signedIn.set(user);
}

addEventListener("storage", () => {
  if (sharedCsrf.get() !== csrf.value) joinSharedSession().catch(reportError);
});
