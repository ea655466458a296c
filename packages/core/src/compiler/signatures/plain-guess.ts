// Whether kernels seem to take only numbers and pointers to numbers. If not, it costs a compile.

const plainWord =
  /^(?:const|volatile|__restrict(?:__)?|void|bool|(?:un)?signed|char|short|int|long|float|double|(?:size|ptrdiff|u?int(?:\d+|ptr))_t)$/;
/** The demangler refuses a name of more than about a thousand characters. */
const mostParameters = 200;

function wordsOf(text: string): string[] {
  return text.match(/\w+/g) ?? [];
}

/** `head` ends with the parameter list. A template's own parameters are taken to be plain. */
export function hasPlainParameters(head: string, templateHead: string): boolean {
  const parameters = /\(([\w\s*,]*)\)\s*$/.exec(head)?.[1]?.split(',');
  if (!parameters || parameters.length > mostParameters || templateHead.includes('=')) return false;
  const own = wordsOf(templateHead);
  return parameters.map(wordsOf).every((words) => {
    // The last of several is the parameter's name.
    const type = words.length > 1 ? words.slice(0, -1) : words;
    return type.every((word) => plainWord.test(word) || own.includes(word));
  });
}

/** For a kernel's name, or an instance such as `scale<float, 4>`. */
export function namesPlainKernel(expression: string, plain: ReadonlySet<string>): boolean {
  const [, name = '', list = ''] = /^&?(?:::)?([\w:]+)\s*(?:<(.*)>)?$/.exec(expression) ?? [];
  const isPlain = (word: string): boolean =>
    plainWord.test(word) || /^(\d|true$|false$)/.test(word);
  return plain.has(name) && wordsOf(list).every(isPlain);
}
