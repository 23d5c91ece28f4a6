/** Milliseconds on the monotonic clock, which all processes share, so their moments can be put in order. */
export const moment = () => Number(process.hrtime.bigint()) / 1e6;
