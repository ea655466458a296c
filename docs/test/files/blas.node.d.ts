// The addon of finding-cuda.md.
export function open(path: string): void;
export function cublasMajor(): number;
