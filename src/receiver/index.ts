export { fastifyPlugin, fetchHandler, nodeHandler, nodeHandler as expressHandler } from './handlers.js';
export type { RequestHeaders } from './headers.js';
export { createInbox, type Inbox, type InboxOptions, type InboxOutcome, type InboxSteps } from './inbox.js';
export type { HandlerOptions, Webhook } from './receive.js';
export { VerificationError, type RefusalReason } from './refusal.js';
export type { Scheme } from './scheme.js';
export { createVerifier, verify } from './verify.js';
export type { SignedRequest, Verified, Verifier, VerifierOptions } from './verify.js';
