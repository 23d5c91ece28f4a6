// Tokens that cannot be shown again. They outlive navigation and a sign-in that ends, until they are put away.
import { signedIn } from "../api/client";
import type { Grant } from "../api/types";
import { Store } from "./store";

export interface NewToken {
  grant: Grant;
  token: string;
}

export const newTokens = new Store<readonly NewToken[]>([]);

export const keepToken = (token: NewToken) => newTokens.set([token, ...newTokens.value]);
export const putAway = (token: NewToken) => newTokens.set(newTokens.value.filter((each) => each !== token));

let owner: string | undefined;
signedIn.watch((user) => {
  if (!user || user.name === owner) return;
  owner = user.name;
  newTokens.set([]);
});

addEventListener("beforeunload", (event) => {
  if (newTokens.value.length > 0) event.preventDefault();
});
