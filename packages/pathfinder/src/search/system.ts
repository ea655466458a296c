/** Every fixed path of the operating system goes through here, so tests can supply their own. */
export const system = {
  path: (absolute: string): string => absolute,
};
