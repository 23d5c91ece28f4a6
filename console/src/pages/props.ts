import type { Overview } from "../api/types";
import type { Route } from "../state/route";

export interface PageProps {
  route: Route;
  overview: Overview;
}
