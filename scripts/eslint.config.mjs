// For scripts/lint clients, which installs these packages into target/tools/node.
import { createRequire } from "node:module";

const require = createRequire(new URL("../target/tools/node/", import.meta.url));

export default [require("@eslint/js").configs.recommended, { languageOptions: { globals: require("globals").nodeBuiltin } }];
