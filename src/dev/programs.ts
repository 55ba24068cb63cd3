import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join } from 'node:path';

/** Where programs that Hookwright fetched are kept, for all of a user's projects. */
export function cacheFolder(): string {
  return join(process.env.XDG_CACHE_HOME ?? join(homedir(), '.cache'), 'hookwright');
}

export function programFile(folder: string, name: string): string {
  return join(folder, process.platform === 'win32' ? `${name}.exe` : name);
}

/** Looks on PATH, then in the given folders. */
export function findProgram(name: string, otherFolders: string[] = []): string | undefined {
  const folders = [...(process.env.PATH ?? '').split(delimiter).filter(Boolean), ...otherFolders];
  return folders.map((folder) => programFile(folder, name)).find((file) => existsSync(file));
}
