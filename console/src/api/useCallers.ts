import { api } from "./client";
import { everyFewSeconds, useLoad } from "./useLoad";

const load = (signal: AbortSignal) => api("get", "/callers", { signal });

/** The names of those whom callgate admits. A name such as `jwt:*` stands for all of one issuer's. */
export const useCallers = () => useLoad(load, everyFewSeconds);
