import js from "@eslint/js";
import globals from "globals";

export default [
  js.configs.recommended,
  { languageOptions: { globals: globals.node } },
  // These have functions that run in the page.
  { files: ["console*.test.js", "support/browser.js"], languageOptions: { globals: globals.browser } },
];
