// A registry on loopback that has the packages of a release.
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { cpSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { basename, join } from 'node:path';
import { addonFiles, addonPackagesOf, isBindings } from '../../ci/lib/addon-packages.js';
import { publicPackages, tarballName } from '../../ci/lib/packages.js';
import { outputOf } from '../../ci/lib/programs.js';
import { addonPlatforms, hostPlatform } from '../../packages/bindings/src/addon-platforms.js';
import { packAddons } from '../../scripts/lib/tarballs.js';
import { root } from '../support.js';

/** Gathers the tarballs as a release does. The other platforms' addons are empty files. */
function gather(folder: string) {
  const tarballs = join(folder, 'tarballs/registry');
  cpSync(join(root, 'tarballs/registry'), tarballs, { recursive: true });
  const bindings = publicPackages(root).find(isBindings);
  const addons = join(folder, 'addons');
  mkdirSync(addons);
  for (const file of addonFiles) writeFileSync(join(addons, file), '');
  for (const platform of addonPlatforms.filter((each) => each !== hostPlatform)) {
    packAddons(bindings, platform, addons, tarballs);
  }
  return tarballs;
}

/** Keeps its files in `folder`, which then is to the release scripts what a repository is. */
export async function serveRelease(folder: string) {
  const tarballs = gather(folder);
  const answers = new Map<string, string | Buffer>();
  const requests: string[] = [];
  const server = createServer((request, response) => {
    const path = decodeURIComponent(request.url).slice(1);
    requests.push(path);
    response
      .writeHead(answers.has(path) ? 200 : 404, { 'cache-control': 'no-store' })
      .end(answers.get(path) ?? '{}');
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/`;

  for (const each of publicPackages(root).flatMap((it) => [...addonPackagesOf(it), it])) {
    const file = tarballName(each);
    const bytes = readFileSync(join(tarballs, file));
    const manifest = JSON.parse(outputOf('tar', ['-xzOf', file, 'package/package.json'], tarballs));
    const integrity = `sha512-${createHash('sha512').update(bytes).digest('base64')}`;
    const path = `${each.name}/-/${each.shortName}-${each.version}.tgz`;
    const versions = { [each.version]: { ...manifest, dist: { tarball: url + path, integrity } } };
    const tags = { latest: each.version };
    answers.set(each.name, JSON.stringify({ name: each.name, 'dist-tags': tags, versions }));
    answers.set(path, bytes);
  }

  return {
    url,
    /** The paths that were asked for, oldest first. */
    requests,
    /** The short names of the packages whose tarballs were asked for. */
    fetched: () =>
      requests
        .filter((path) => path.includes('/-/'))
        .map((path) => basename(path.split('/-/')[0]))
        .sort(),
    close: () => void server.close(),
  };
}
