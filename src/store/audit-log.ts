import type { AuditEntry } from '../schemas/audit.js';
import type { Database } from './database.js';
import { listPage, type PageQuery, type Scope } from './page.js';

export function listAuditEntries(db: Database, scope: Scope, { subject, ...page }: PageQuery & { subject?: string }) {
  const listing = { table: 'audit_log', columns: '*', idPrefix: 'aud', indexed: { subject } };
  return listPage<AuditEntry>(db, listing, scope, page);
}
