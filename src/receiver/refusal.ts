export type RefusalReason =
  | 'missing_header'
  | 'malformed_header'
  | 'signature_mismatch'
  | 'timestamp_out_of_range'
  | 'digest_mismatch'
  | 'insufficient_coverage'
  | 'invalid_id'
  | 'invalid_payload'
  | 'body_too_large'
  | 'incomplete_body'
  | 'not_owner';

/** The one error that a request can cause. Its message quotes nothing from the request, so it is safe to log. */
export class VerificationError extends Error {
  override readonly name = 'VerificationError';

  constructor(
    readonly reason: RefusalReason,
    message: string,
  ) {
    super(message);
  }
}
