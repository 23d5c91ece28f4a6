import assert from "node:assert/strict";
import fs from "node:fs";

/** An environment in which a program's wall clock is off by what `file` says, such as +2h. */
export function shiftedClock(file) {
  const library = fs
    .readdirSync("/usr/lib")
    .map((folder) => `/usr/lib/${folder}/faketime/libfaketimeMT.so.1`)
    .find(fs.existsSync);
  return {
    LD_PRELOAD: library ?? assert.fail("Install faketime."),
    FAKETIME_TIMESTAMP_FILE: file,
    FAKETIME_CACHE_DURATION: "1",
    FAKETIME_DONT_FAKE_MONOTONIC: "1",
    FAKETIME_FORCE_MONOTONIC_FIX: "0",
    ASAN_OPTIONS: "verify_asan_link_order=0",
  };
}
