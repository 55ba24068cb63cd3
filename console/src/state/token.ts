/** One slot for each path, so that a portal link opened in the console's tab does not replace its key. */
const slot = () => `hookwright:${location.pathname}`;

/** A cross-site frame may be denied storage. The token then lasts as long as the page. */
function withStorage<Result>(use: (storage: Storage) => Result): Result | null {
  try {
    return use(sessionStorage);
  } catch {
    return null;
  }
}

export const storedToken = () => withStorage((storage) => storage.getItem(slot()));

export function storeToken(token: string | null): void {
  withStorage((storage) => (token === null ? storage.removeItem(slot()) : storage.setItem(slot(), token)));
}

/** Takes `#token=` out of the address and of the tab's history. */
export function takeLinkToken(): string | null {
  const token = /^#token=(.*)/.exec(location.hash)?.[1];
  if (token === undefined) return null;
  history.replaceState(null, '', '#/');
  // A key may hold `+`, which is no space here.
  return new URLSearchParams(`token=${token.replaceAll('+', '%2B')}`).get('token');
}
