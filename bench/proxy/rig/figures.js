// Summing up samples, and writing them down.
export function percentile(samples, percent) {
  const sorted = Float64Array.from(samples).sort();
  return sorted[Math.floor((sorted.length * percent) / 100)];
}

export const medianOf = (rounds, figure) => percentile(rounds.map(figure), 50);

export const whole = (number) => Math.round(number).toLocaleString("en-US");
export const kilobytes = (bytes) => `${(bytes / 1e3).toFixed(1)} KB`;
export const megabytes = (bytes) => `${(bytes / 1e6).toFixed(1)} MB`;
export const verdict = (target, met) => (met ? target : `${target}: **missed**`);

export function duration(seconds) {
  if (Math.abs(seconds) < 1e-3) return `${(seconds * 1e6).toFixed(1)} µs`;
  return seconds < 1 ? `${(seconds * 1e3).toFixed(1)} ms` : `${seconds.toFixed(2)} s`;
}

/** The median, and how far the rounds lie apart. */
export function ratioWithRange(rounds, ratio) {
  const ratios = rounds.map(ratio);
  const [least, most] = [Math.min(...ratios), Math.max(...ratios)];
  return `${medianOf(rounds, ratio).toFixed(2)} (${least.toFixed(2)} to ${most.toFixed(2)})`;
}
