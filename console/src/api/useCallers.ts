import { api } from "./client";
import { useLoad } from "./useLoad";

const load = (signal: AbortSignal) => api("get", "/callers", { signal });
const nowAndThen = () => 10_000;

/** The names of those whom callgate admits. A name such as `jwt:*` stands for all of one issuer's. */
export const useCallers = () => useLoad(load, nowAndThen);
