export type { Answer } from './answer.js';
export { checkClientCertificate } from './client-certificate.js';
export type { SenderFailure, SenderFault } from './failure.js';
export type { Route } from './route.js';
export { createTransport, type OutgoingRequest, type Transport, type Vetted } from './transport.js';
