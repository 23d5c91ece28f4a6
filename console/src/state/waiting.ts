// Waits that end early, and without an error, when their signal is aborted.

function wait(signal: AbortSignal, begin: (done: () => void) => () => void) {
  return new Promise<void>((resolve) => {
    if (signal.aborted) return resolve();
    const cancel = begin(done);
    function done() {
      cancel();
      signal.removeEventListener("abort", done);
      resolve();
    }
    signal.addEventListener("abort", done);
  });
}

export const sleep = (milliseconds: number, signal: AbortSignal) =>
  wait(signal, (done) => {
    const timer = setTimeout(done, milliseconds);
    return () => clearTimeout(timer);
  });

export async function untilVisible(signal: AbortSignal) {
  if (!document.hidden) return;
  await wait(signal, (done) => {
    document.addEventListener("visibilitychange", done);
    return () => document.removeEventListener("visibilitychange", done);
  });
}
