/** Does `work` `count` times in all. Each lane does one at a time, and is handed to it with its number. */
export async function repeatAcross(lanes, count, work) {
  let begun = 0;
  await Promise.all(
    lanes.map(async (lane) => {
      while (begun < count) await work(lane, begun++);
    }),
  );
}

/** A few at a time, so that no queue overflows. */
export const repeatConcurrently = (count, work) =>
  repeatAcross(Array(16).fill(), count, (_, number) => work(number));

/** One at a time, and returns the results. */
export async function repeat(count, work) {
  const results = [];
  while (results.length < count) results.push(await work());
  return results;
}
