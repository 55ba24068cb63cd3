import { tsImport } from 'tsx/esm/api';

// Jest loads this file outside its module system, where TypeScript imports would not resolve.
export default async function globalSetup() {
  const { startSharedServers } = await tsImport('./shared-servers.ts', import.meta.url);
  globalThis.stopSharedServers = await startSharedServers();
}
