/** The pages are served beside the API, under whatever prefix a proxy puts before both. */
export const API_URL = new URL('.', location.href).href;

export const IN_PORTAL = location.pathname.endsWith('/portal');
