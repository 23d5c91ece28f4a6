import { api, csrf, hasStatus, signedIn } from "../api/client";
import type { Level, User } from "../api/types";
import { decode, link, replace } from "./route";
import { saved } from "./saved";

const LEVELS: Level[] = ["viewer", "approver", "admin"];
const TOKEN_LINK = "#token=";

export const may = (needs: Level) =>
  LEVELS.indexOf(signedIn.value?.level ?? "viewer") >= LEVELS.indexOf(needs);

/** The page that somebody was on before they went to the identity provider. */
const wantedPage = saved("wanted-page");

/** The CSRF token of the browser's latest sign-in, which goes with the cookie that all its tabs share. */
const sharedCsrf = saved("csrf");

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
  signedIn.set(undefined);
  const token = sharedCsrf.get();
  csrf.set(token);
  if (!token) return;
  try {
    const user = await api("get", "/session", {});
    if (token === csrf.value) signedIn.set(user);
  } catch (error) {
    if (!hasStatus(error, 401, 403)) throw error;
  }
}

addEventListener("storage", () => {
  if (sharedCsrf.get() !== csrf.value) joinSharedSession().catch(reportError);
});
