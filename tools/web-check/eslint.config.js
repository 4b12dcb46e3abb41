import js from "@eslint/js";
import globals from "globals";

// Paths are from the repository's root, where `run` starts ESLint.
export default [
  { ignores: ["**/vendor/"] },
  js.configs.recommended,
  { rules: { eqeqeq: "error", "no-var": "error", "prefer-const": "error" } },
  {
    files: ["crates/trace-cli/page/*.js"],
    languageOptions: { globals: globals.browser },
    rules: {
      "no-restricted-properties": [
        "error",
        ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({
          property,
          message: "Names from a trace must stay text: build elements with h().",
        })),
      ],
    },
  },
  {
    files: ["tools/web-check/**/*.js"],
    languageOptions: { globals: { ...globals.node, ...globals.browser } },
  },
];
