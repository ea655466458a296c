// Changesets' own format, less the commit hashes, which a shallow clone cannot supply.

/** @type {import('@changesets/types').ChangelogFunctions} */
module.exports = {
  getReleaseLine: ({ summary }) => Promise.resolve(`- ${summary.replaceAll('\n', '\n  ')}`),
  getDependencyReleaseLine(_, updated) {
    const names = updated.map(({ name, newVersion }) => `\`${name}\` ${newVersion}`);
    return Promise.resolve(names.length > 0 ? `- Requires ${names.join(' and ')}.` : '');
  },
};
