// Preloaded by `npm run test:sanitized`: swaps each addon for its sanitized build as it loads.
const dlopen = process.dlopen.bind(process);

process.dlopen = (module, path, ...rest) =>
  dlopen(module, path.replace(/prebuilds\/[^/]+(?=\/cuda\d+\.node$)/, 'build/sanitized'), ...rest);
