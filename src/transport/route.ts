import { createHash } from 'node:crypto';
import { checkUrl, NO_TARGETS, type AllowList, type Refusal, type Target } from '../target/index.js';
import type { ClientCertificate } from './client-certificate.js';
import { basicAuthorization } from './credentials.js';
import { TokenSource, type OAuth2, type Request } from './oauth2.js';

export interface RouteSpec {
  /** May hold userinfo. */
  url: string;
  /** Whether an operator set the URL. If not, the allow list does not cover it. */
  trusted: boolean;
  auth?: OAuth2;
  client_certificate?: ClientCertificate;
}

/** A URL that has passed the policy as text, and who we are to it. */
export interface Peer {
  ok: true;
  target: Target;
  allow: AllowList;
  certificate: ClientCertificate | undefined;
  /** Sockets and TLS sessions are shared under this key, so one endpoint never borrows another's identity. */
  key: string;
}

/** One version of an endpoint, parsed. It holds the endpoint's OAuth2 token, so keep it between attempts. */
export interface Route {
  /** The URL as it is sent and signed. Empty if it cannot be parsed. */
  readonly href: string;
  readonly peer: Peer | Refusal;
  readonly authorization: string | TokenSource | undefined;
}

export function createRoute(spec: RouteSpec, allowList: AllowList, request: Request): Route {
  const { auth, client_certificate } = spec;
  const peer = toPeer(spec.url, spec.trusted, allowList, client_certificate);
  if (!peer.ok) return { href: withoutUserinfo(spec.url), peer, authorization: undefined };

  const { href, credentials } = peer.target;
  const authorization = auth
    ? new TokenSource(auth, toPeer(auth.token_url, auth.trusted, allowList, client_certificate), request)
    : credentials && basicAuthorization(credentials.username, credentials.password);
  return { href, peer, authorization };
}

export function toPeer(
  url: string,
  trusted: boolean,
  list: AllowList,
  certificate?: ClientCertificate,
): Peer | Refusal {
  const allow = trusted ? list : NO_TARGETS;
  const checked = checkUrl(url, allow);
  if (!checked.ok) return checked;
  const { target } = checked;
  // The private key is part of it because a certificate alone is public.
  const identity = certificate && createHash('sha256').update(certificate.cert).update(certificate.key).digest('hex');
  return { ok: true, target, allow, certificate, key: identity ? `${target.origin} ${identity}` : target.origin };
}

function withoutUserinfo(raw: string): string {
  const url = URL.parse(raw);
  return url?.host ? `${url.protocol}//${url.host}${url.pathname}${url.search}` : '';
}
