// A comment after a `console.log`, on its line or on the next ones, is what it prints.

const logWithComment = /console\.log(\(.*\);)((?:\n? *\/\/ .*)+)/g;

/** Spacing does not count, and nor does the length that Node puts after a typed array's name. */
export function normalized(text: string) {
  return text.replaceAll(/(?<=Array)\(\d+\)|\s/g, '');
}

/** The outputs that the code shows, by line, and the code with those calls reporting their line. */
export function shownOutput(code: string) {
  const shown = new Map<number, string>();
  const reporting = code.replaceAll(logWithComment, (_, call, comment, index) => {
    const line = code.slice(0, index).split('\n').length;
    shown.set(line, comment.replaceAll(/^ *\/\/ /gm, '').trim());
    return `logAt(${line})${call}${comment}`;
  });
  return { shown, reporting };
}
