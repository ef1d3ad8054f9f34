// What JupyterLab expects of a prebuilt extension, written out so that there is no build.
(() => {
  /** @typedef {{loaded?: unknown, get(): Promise<() => any>}} Offer */
  const here = /** @type {HTMLScriptElement} */ (document.currentScript).src;
  /** @type {Record<string, Record<string, Offer>>} The modules that Lab shares, by version. */
  let shared = {};

  const host = /** @type {any} */ (window);
  host._JUPYTERLAB ??= {};
  host._JUPYTERLAB["kimi-nb"] = {
    /** @param {typeof shared} scope */
    init(scope) {
      shared = scope;
    },
    async get() {
      const [notebook, utilities] = await Promise.all(
        ["@jupyterlab/notebook", "@jupyterlab/apputils"].map((name) => {
          const offers = Object.values(shared[name]);
          return (offers.find((offer) => offer.loaded) ?? offers[0]).get();
        }),
      );
      const { plugin } = await import(new URL("plugin.js", here).href);
      return () => ({ __esModule: true, default: plugin(notebook(), utilities()) });
    },
  };
})();
