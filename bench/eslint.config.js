import js from "@eslint/js";

// The type checker knows each file's globals, and reports a name that is not defined.
export default [{ ignores: ["**/target"] }, js.configs.recommended, { rules: { "no-undef": "off" } }];
