/** Stated limits. Those on an event's values are in `db/002_publish.sql`, where all three ways in meet. */
export const LIMITS = {
  nesting: 128,
  eventsPerBatch: 1000,
  batchBytes: 16 * 1024 * 1024,
  /** Any request body, not counting its payloads. */
  bodyBytes: 256 * 1024,
  /** A page of events ends early, with a cursor, once its payloads add up to this. */
  pageBytes: 16 * 1024 * 1024,
  headers: 32,
  headerValueLength: 4096,
  eventTypesPerEndpoint: 500,
  filterConditions: 100,
  filterNesting: 10,
  portalRequestsPerSecond: 20,
  portalRequestBurst: 200,
} as const;
