import { useNow } from "../state/clock";
import { duration, moment } from "../text/format";

export function Ago({ time }: { time: string }) {
  const elapsed = useNow() - Date.parse(time);
  return (
    <time dateTime={time} title={moment(time)}>
      {elapsed < 60_000 ? "just now" : `${duration(elapsed, false)} ago`}
    </time>
  );
}

export function Countdown({ to }: { to: string }) {
  return (
    <time dateTime={to} title={moment(to)}>
      {duration(Date.parse(to) - useNow(), true)}
    </time>
  );
}
