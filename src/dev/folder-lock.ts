import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { mkdir, realpath, rm } from 'node:fs/promises';
import { connect, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

export interface FolderLock {
  release: () => Promise<void>;
}

/**
 * Makes the folder if need be, and keeps other processes on this machine out of it. The lock is a listening
 * socket: unlike a process id in a file, it cannot seem alive after a crash or a reboot.
 */
export async function lockFolder(folder: string): Promise<FolderLock> {
  await mkdir(folder, { recursive: true, mode: 0o700 });
  const path = await realpath(folder);
  // A socket's path may be about 100 bytes long, so it cannot lie in the folder itself.
  const name = `hookwright-${createHash('sha256').update(path).digest('hex').slice(0, 16)}.lock`;
  const address = join(process.platform === 'win32' ? '\\\\.\\pipe' : tmpdir(), name);

  const lock = createServer((visitor) => visitor.destroy()).unref();
  try {
    await once(lock.listen(address), 'listening');
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'EADDRINUSE') throw error;
    if (await isHeld(address)) {
      throw new Error(`Another Hookwright is using ${path}. Stop it first, or give this one its own --data-dir.`, {
        cause: error,
      });
    }
    await rm(address, { force: true });
    await once(lock.listen(address), 'listening');
  }
  return { release: () => new Promise((resolve) => lock.close(() => resolve())) };
}

function isHeld(address: string): Promise<boolean> {
  return new Promise((resolve) => {
    connect(address, () => resolve(true)).on('error', ({ code }: NodeJS.ErrnoException) => {
      resolve(code !== 'ECONNREFUSED' && code !== 'ENOENT');
    });
  });
}
