// The tests are outside this package, and so cannot import its dependencies by name.

export { type BrowserContextOptions, chromium, type Page } from "playwright-core";
