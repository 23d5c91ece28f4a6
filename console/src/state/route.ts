// Routes have the form #/PAGE/ITEM?QUERY.
import { queryString } from "../text/query";
import { Store } from "./store";

export interface Route {
  page: string;
  item?: string;
  query: URLSearchParams;
}

export function decode(part: string) {
  try {
    return decodeURIComponent(part);
  } catch {
    return part;
  }
}

function current(): Route {
  const [, page, item, query] = /^#\/([^/?]*)\/?([^?]*)\??(.*)$/.exec(location.hash) ?? [];
  return {
    page: page || "approvals",
    item: item ? decode(item) : undefined,
    query: new URLSearchParams(query),
  };
}

export const route = new Store(current());
addEventListener("hashchange", () => route.set(current()));

export function link(page: string, item?: string, query: Record<string, string | undefined> = {}) {
  return `#/${page}${item === undefined ? "" : `/${encodeURIComponent(item)}`}${queryString(query)}`;
}

export function go(href: string) {
  location.hash = href;
}

/** Like go(), with no new entry in the history. */
export function replace(href: string) {
  history.replaceState(null, "", href);
  route.set(current());
}
