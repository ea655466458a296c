// The child of sharing.md.
process.once('message', () => process.exit());
