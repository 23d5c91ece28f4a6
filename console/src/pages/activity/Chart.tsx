import { useEffect, useRef, useState } from "preact/hooks";
import uPlot from "uplot";
import type { Activity } from "../../api/types";
import { useStore } from "../../state/store";
import { theme } from "../../state/theme";
import { day, duration, number, shortMoment, timeOfDay } from "../../text/format";
import { OUTCOME_LOOKS } from "../../ui/Badge";
import { OUTCOMES } from "./filters";

type Counts = Activity["chart"];

const HEIGHT = 170;
const COMPACT = new Intl.NumberFormat(undefined, { notation: "compact" });
const WHOLE_STEPS = Array.from({ length: 10 }, (_, power) =>
  [1, 2, 5].map((each) => each * 10 ** power),
).flat();

const startOf = (counts: Counts, step: number) =>
  Date.parse(counts.start) + step * counts.step_seconds * 1000;

/** The taller bars are drawn first, and the shorter over them. */
function stacked(counts: Counts): uPlot.AlignedData {
  const add = (some: number[], more: number[]) => some.map((count, step) => count + (more[step] ?? 0));
  const refused = add(counts.denied, counts.pending);
  const notAllowed = add(refused, add(counts.would_deny, counts.would_ask));
  const middles = counts.denied.map((_, step) => startOf(counts, step + 0.5) / 1000);
  return [middles, add(notAllowed, counts.allowed), notAllowed, refused, counts.denied];
}

function tickLabel(seconds: number, spacing: number) {
  const time = timeOfDay(seconds * 1000);
  if (spacing >= 86_400 || new Date(seconds * 1000).toTimeString().startsWith("00:00:00"))
    return day(seconds * 1000);
  return spacing < 60 ? time : time.slice(0, 5);
}

function options(host: HTMLElement, hooks: uPlot.Hooks.Arrays): uPlot.Options {
  const style = getComputedStyle(host);
  const colour = (name: string) => style.getPropertyValue(`--${name}`);
  const axis = { stroke: colour("muted"), font: `11px ${style.fontFamily}`, ticks: { show: false } };
  const bars = (outcome: string) => ({
    fill: colour(outcome),
    width: 0,
    paths: uPlot.paths.bars?.({ size: [0.75] }),
    points: { show: false },
  });
  return {
    width: host.clientWidth,
    height: HEIGHT,
    padding: [8, 12, 0, 0],
    legend: { show: false },
    cursor: { y: false, points: { show: false }, drag: { setScale: false } },
    scales: {
      x: {
        range: ({ data: [[first = 0, second = 0] = []] }, min, max) => [
          min - (second - first) / 2,
          max + (second - first) / 2,
        ],
      },
      y: { range: (_plot, _min, max) => [0, Math.max(max, 4)] },
    },
    series: [{}, bars("allowed"), bars("shadow"), bars("pending"), bars("denied")],
    axes: [
      {
        ...axis,
        size: 24,
        space: 64,
        grid: { show: false },
        values: (_plot, ticks, _axis, _space, spacing) => ticks.map((tick) => tickLabel(tick, spacing)),
      },
      {
        ...axis,
        size: 42,
        incrs: WHOLE_STEPS,
        grid: { stroke: colour("line"), width: 1 },
        values: (_plot, ticks) => ticks.map((tick) => COMPACT.format(tick)),
      },
    ],
    hooks,
  };
}

export function Chart({
  counts,
  onZoom,
}: {
  counts: Counts;
  onZoom: (since: string, until: string) => void;
}) {
  const host = useRef<HTMLDivElement>(null);
  const [plot, setPlot] = useState<uPlot>();
  const [pointed, setPointed] = useState<number>();
  const zoom = useRef(onZoom);
  zoom.current = onZoom;
  const colours = useStore(theme);

  useEffect(() => {
    const element = host.current;
    if (!element) return;
    function select(self: uPlot) {
      const { left, width } = self.select;
      const timeAt = (x: number) => new Date(self.posToVal(x, "x") * 1000).toISOString();
      if (width > 4) zoom.current(timeAt(left), timeAt(left + width));
      self.setSelect({ left: 0, top: 0, width: 0, height: 0 }, false);
    }
    const hooks = {
      setCursor: [(self: uPlot) => setPointed(self.cursor.idx ?? undefined)],
      setSelect: [select],
    };
    const created = new uPlot(options(element, hooks), [[], [], [], [], []], element);
    const observer = new ResizeObserver(() =>
      created.setSize({ width: element.clientWidth, height: HEIGHT }),
    );
    observer.observe(element);
    setPlot(created);
    return () => {
      observer.disconnect();
      created.destroy();
    };
  }, [colours]);

  useEffect(() => plot?.setData(stacked(counts)), [plot, counts]);

  return (
    <figure>
      <div ref={host} class="chart" role="img" aria-label="Decisions over time" />
      <figcaption class="muted">
        {pointed === undefined ? (
          <>
            Each bar is {duration(counts.step_seconds * 1000, true)}.{" "}
            <span class="with-mouse">Drag across some to zoom in.</span>
          </>
        ) : (
          `${shortMoment(startOf(counts, pointed))} · ` +
          OUTCOMES.filter((outcome) => outcome === "allowed" || counts[outcome][pointed])
            .map(
              (outcome) =>
                `${number(counts[outcome][pointed] ?? 0)} ${OUTCOME_LOOKS[outcome][1].toLowerCase()}`,
            )
            .join(", ")
        )}
      </figcaption>
    </figure>
  );
}
