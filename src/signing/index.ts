export { generateKeyPair, generateSecret, type SigningKeys } from './keys.js';
export { createSigner, DEFAULT_SCHEMES, signatureHeaderNames, type SignatureScheme, type Signer } from './signer.js';
