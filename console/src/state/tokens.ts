// Tokens that cannot be shown again. They outlive navigation and sign-ins, until they are put away.
import { signedIn } from "../api/client";
import type { Grant } from "../api/types";
import { Store, useStore } from "./store";

export interface NewToken {
  grant: Grant;
  token: string;
  /** Only this user is shown it. */
  owner?: string;
}

const tokens = new Store<readonly NewToken[]>([]);

export const keepToken = (token: NewToken) =>
  tokens.set([{ ...token, owner: signedIn.value?.name }, ...tokens.value]);
export const putAway = (token: NewToken) => tokens.set(tokens.value.filter((each) => each !== token));
export const useNewTokens = () => useStore(tokens).filter(({ owner }) => owner === signedIn.value?.name);

addEventListener("beforeunload", (event) => {
  if (tokens.value.length > 0) event.preventDefault();
});
