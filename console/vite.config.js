import { defineConfig } from 'vite';

export default defineConfig({
  // Relative URLs work at `/`, at `/portal` and behind a path prefix.
  base: './',
  build: {
    outDir: '../dist/console',
    emptyOutDir: true,
    // The content security policy refuses `data:` URLs.
    assetsInlineLimit: 0,
  },
});
