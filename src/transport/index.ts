export type { Answer } from './answer.js';
export { checkClientCertificate, type ClientCertificate } from './client-certificate.js';
export type { ErrorCode, Failure } from './failure.js';
export type { OAuth2 } from './oauth2.js';
export type { Route, RouteSpec } from './route.js';
export {
  createTransport,
  type OutgoingRequest,
  type Transport,
  type TransportOptions,
  type Vetted,
} from './transport.js';
