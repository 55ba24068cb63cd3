import { hash } from 'node:crypto';
import type { RequestHeaders } from './headers.js';
import { VerificationError } from './refusal.js';

/** Far more than a rotation needs. It bounds the work that one request can ask for. */
const MAX_SIGNATURES = 16;

export interface RawRequest {
  headers: RequestHeaders;
  body: Buffer;
  method: string;
  url: string;
}

/** What a valid signature vouches for. */
export interface Proof {
  secretIndex: number;
  id: string;
  timestamp?: number;
  expires?: number;
  parse: () => unknown;
}

/** One scheme with its keys decoded. It throws `VerificationError` unless a signature matches. */
export interface Check {
  needsUrl: boolean;
  prove: (request: RawRequest) => Proof;
}

export function limitSignatures(count: number): void {
  if (count > MAX_SIGNATURES) {
    throw new VerificationError('malformed_header', `The request carries more than ${MAX_SIGNATURES} signatures.`);
  }
}

export function mismatch(): VerificationError {
  const advice = 'Check the scheme and the secret, and that nothing rewrote the request on its way.';
  return new VerificationError('signature_mismatch', `No signature matches. ${advice}`);
}

/** Stands in for an event id where the scheme signs none: a replayer could change an unsigned one. */
export function contentId(content: Buffer | string): string {
  return `sha256:${hash('sha256', content)}`;
}
