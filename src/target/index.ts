export { parseAddress, type Address } from './address.js';
export { NO_TARGETS, parseAllowList, type AllowList } from './allow-list.js';
export { checkAddresses, checkUrl, refuseUnlisted, type Target, type UrlCheck } from './policy.js';
export type { Refusal } from './refusal.js';
