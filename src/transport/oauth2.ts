import { z } from 'zod';
import type { Refusal } from '../target/index.js';
import { basicAuthorization } from './credentials.js';
import { within } from './deadline.js';
import type { Post, Reply } from './exchange.js';
import { fail, type Failure, type FailureCode } from './failure.js';
import type { Peer } from './route.js';

export interface OAuth2 {
  type: 'oauth2';
  token_url: string;
  /** Whether an operator set `token_url`. */
  trusted: boolean;
  client_id: string;
  client_secret: string;
  scope?: string;
  audience?: string;
}

/** Vets a peer and posts to it. */
export type Request = (peer: Peer | Refusal, post: Post) => Promise<Reply | Failure>;

export interface Token {
  ok: true;
  authorization: string;
  renewAt: number;
}

/** Attempts share one fetch, so it must not end with the deadline of whichever came first. */
const MIN_FETCH_MS = 10_000;
/** Failures of a token request that are not the token server's. */
const KEPT_CODES: FailureCode[] = ['target_refused', 'proxy', 'descriptors'];
const DEFAULT_LIFETIME_SECONDS = 300;
const RENEW_EARLY_SECONDS = 60;

const tokenAnswer = z.object({
  access_token: z.string().regex(/^[!-~]+$/),
  // Some servers send a string, and some nothing.
  expires_in: z.coerce.number().positive().catch(DEFAULT_LIFETIME_SECONDS),
});

/** The client credentials grant (RFC 6749, section 4.4) for one endpoint. */
export class TokenSource {
  #token: Token | undefined;
  #fetching: Promise<Token | Failure> | undefined;

  constructor(
    private readonly auth: OAuth2,
    private readonly server: Peer | Refusal,
    private readonly request: Request,
  ) {}

  cached(): Token | undefined {
    return this.#token && performance.now() < this.#token.renewAt ? this.#token : undefined;
  }

  /** Does nothing if another attempt has already replaced that token. */
  forget(rejected: Token): void {
    if (this.#token === rejected) this.#token = undefined;
  }

  async get(deadline: number): Promise<Token | Failure> {
    const cached = this.cached();
    if (cached) return cached;
    this.#fetching ??= this.#fetch(Math.max(deadline, performance.now() + MIN_FETCH_MS)).finally(() => {
      this.#fetching = undefined;
    });
    return (await within(deadline, this.#fetching)) ?? noToken('The token server did not answer in time.');
  }

  async #fetch(deadline: number): Promise<Token | Failure> {
    const { client_id, client_secret, scope, audience } = this.auth;
    const form = { grant_type: 'client_credentials', ...(scope && { scope }), ...(audience && { audience }) };
    const askedAt = performance.now();
    const reply = await this.request(this.server, {
      headers: {
        authorization: basicAuthorization(formEncode(client_id), formEncode(client_secret)),
        'content-type': 'application/x-www-form-urlencoded',
        accept: 'application/json',
        'user-agent': 'Hookwright',
      },
      body: Buffer.from(new URLSearchParams(form).toString()),
      deadline,
      bodyWaitMs: Infinity,
    });
    if (!reply.ok) return noToken(reply.error, KEPT_CODES.includes(reply.error_code) ? reply.error_code : 'auth');
    if (reply.status >= 300) {
      return noToken(`The token server answered HTTP ${reply.status}. Check the token URL, credentials and scope.`);
    }
    const answer = parseTokenAnswer(reply.chunks);
    if (!answer) return noToken("The token server's answer is not JSON with a usable access_token.");

    const seconds = answer.expires_in - Math.min(RENEW_EARLY_SECONDS, answer.expires_in / 2);
    this.#token = { ok: true, authorization: `Bearer ${answer.access_token}`, renewAt: askedAt + seconds * 1000 };
    return this.#token;
  }
}

function parseTokenAnswer(chunks: Buffer[]): z.infer<typeof tokenAnswer> | undefined {
  try {
    return tokenAnswer.parse(JSON.parse(new TextDecoder().decode(Buffer.concat(chunks))));
  } catch {
    return undefined;
  }
}

/** RFC 6749, section 2.3.1, has the id and secret form-encoded before they go into Basic. */
function formEncode(value: string): string {
  return new URLSearchParams({ '': value }).toString().slice(1);
}

/** Carries no status code: a token server's 410 or 429 says nothing about the endpoint. */
function noToken(cause: string, code: FailureCode = 'auth'): Failure {
  return fail(code, `No OAuth2 token could be fetched. ${cause}`);
}
