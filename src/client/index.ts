export { createClient, type Client } from './client.js';
export { HookwrightError } from './error.js';
export type { EventInput } from './event-input.js';
export type { ClientOptions } from './http.js';
export { publishWithSql, type Queryable } from './sql.js';
export { publishWithTemporal, type TemporalClient, type TemporalOptions } from './temporal.js';

export type * from './types.js';
