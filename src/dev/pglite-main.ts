// The program behind startEmbeddedPostgres. Its one optional argument is the data folder.
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { rename, rm } from 'node:fs/promises';
import { PGlite } from '@electric-sql/pglite';
import { PGLiteSocketServer } from '@electric-sql/pglite-socket';

const folder = process.argv[2];
if (folder !== undefined && !existsSync(folder)) {
  // Made beside its place, so that an interrupted first start leaves no half-made database.
  const draft = `${folder}.new`;
  await rm(draft, { recursive: true, force: true });
  await (await PGlite.create(draft)).close();
  await rename(draft, folder);
}

const db = await PGlite.create({ dataDir: folder });
const server = new PGLiteSocketServer({ db, port: 0, maxConnections: 100 });
await server.start();
console.log(`listening on ${server.getServerConn()}`);

await once(process, 'SIGINT');
await server.stop();
await db.close();
