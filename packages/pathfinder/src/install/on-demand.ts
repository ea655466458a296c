// Reached only through import(): most processes never install, and child_process is slow to load.
export { createEnvironment, removeEnvironment } from './environment.js';
export { condaInstaller, toolkitInstaller } from './routes.js';
