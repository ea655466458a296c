/** One step of an install. */
export interface InstallProgress {
  /** One line of plain text. */
  readonly message: string;
}

/** How to follow and stop an install. */
export interface InstallControls {
  /** Stops the install and removes its files. The promise rejects with the signal's reason. */
  readonly signal?: AbortSignal | undefined;
  /** Called with each line of progress, as it happens. */
  readonly onProgress?: ((progress: InstallProgress) => void) | undefined;
}

/** Options of {@link installToolkit}. */
export interface InstallOptions extends InstallControls {
  /** The release to install, such as `'12.9'` or `'13.2'`. */
  readonly version: string;
}
