// The addon of libraries.md.
export function open(path: string): void;
export function cublasMajor(): number;
