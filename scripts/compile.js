import { createHash } from 'node:crypto';
import { chmodSync, existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fail, inRoot, say, succeeds } from './commands.js';

const INPUTS = [
  'src',
  'console',
  'scripts',
  'package.json',
  'package-lock.json',
  'tsconfig.json',
  'tsconfig.receiver.json',
];
const STAMP = inRoot('dist', '.inputs');

const node = (...args) => succeeds(process.execPath, args);
const tsc = (...args) => node('node_modules/typescript/bin/tsc', ...args);

async function buildServer() {
  if (!(await tsc())) return false;
  chmodSync(inRoot('dist', 'cli', 'main.js'), 0o755);
  const { bundleWorkflowCode, DefaultLogger } = await import('@temporalio/worker');
  const workflowsPath = inRoot('dist', 'workflows', 'index.js');
  const { code } = await bundleWorkflowCode({ workflowsPath, logger: new DefaultLogger('WARN') });
  writeFileSync(inRoot('dist', 'workflow-bundle.js'), code);
  return true;
}

async function buildReceiver() {
  if (!(await tsc('--project', 'tsconfig.receiver.json', '--outDir', 'dist/cjs'))) return false;
  writeFileSync(inRoot('dist', 'cjs', 'package.json'), '{ "type": "commonjs" }\n');
  return true;
}

function buildConsole() {
  const options = ['--outDir', inRoot('dist', 'console'), '--emptyOutDir', '--logLevel', 'warn'];
  return node('node_modules/vite/bin/vite.js', 'build', 'console', ...options);
}

/** By content, since a checkout changes files' times and a deletion changes none. */
function fingerprint() {
  const hash = createHash('sha256');
  const add = (path) => {
    if (!statSync(inRoot(path)).isDirectory()) hash.update(`${path}\0`).update(readFileSync(inRoot(path)));
    else for (const name of readdirSync(inRoot(path)).sort()) add(join(path, name));
  };
  INPUTS.forEach(add);
  return hash.digest('hex');
}

export async function build() {
  say('Building...');
  const inputs = fingerprint();
  rmSync(inRoot('dist'), { recursive: true, force: true });
  const built = await Promise.all([buildServer(), buildReceiver(), buildConsole()]);
  if (built.includes(false)) fail('The build failed. See the errors above.');
  writeFileSync(STAMP, inputs);
}

export async function ensureBuilt() {
  if (!existsSync(STAMP) || readFileSync(STAMP, 'utf8') !== fingerprint()) await build();
}
