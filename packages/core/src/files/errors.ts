/** What is wrong with a header, as the end of a sentence that `InputFile.parse` begins. */
export class HeaderError extends Error {}
