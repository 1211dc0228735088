import { gzipSync } from "node:zlib";
import { defineConfig } from "vite";

/** Puts a gzipped twin beside each script and style sheet, so that the API compresses nothing. */
const precompress = {
  name: "precompress",
  generateBundle: {
    order: "post",
    handler(_, bundle) {
      for (const { fileName, code, source } of Object.values(bundle)) {
        if (!/\.(js|css)$/.test(fileName)) continue;
        const packed = gzipSync(code ?? source, { level: 9 });
        this.emitFile({ type: "asset", fileName: `${fileName}.gz`, source: packed });
      }
    },
  },
};

export default defineConfig({
  plugins: [precompress],
  build: {
    outDir: "../../../build/share/sherpa/console",
    emptyOutDir: true,
    target: "es2022",
    // The Content-Security-Policy admits no data: URL.
    assetsInlineLimit: 0,
    // One script, so that every page still opens while the API is away.
    chunkSizeWarningLimit: 800,
    rollupOptions: {
      onwarn(warning, warn) {
        // Libraries say "use client" for servers that render React.
        if (warning.code !== "MODULE_LEVEL_DIRECTIVE") warn(warning);
      },
    },
  },
  server: { proxy: { "/api": { target: "http://127.0.0.1:8000" } } },
});
