import { useEffect, useRef } from 'preact/hooks';
import { href, navigate } from '../state/route.js';
import { Icon } from '../ui/icon.js';

export function SearchBox() {
  const input = useRef<HTMLInputElement>(null);

  useEffect(() => {
    function focusOnSlash(event: KeyboardEvent) {
      if (event.key !== '/' || (event.target as Element).closest('input, textarea, select, dialog')) return;
      event.preventDefault();
      input.current?.select();
    }
    addEventListener('keydown', focusOnSlash);
    return () => removeEventListener('keydown', focusOnSlash);
  }, []);

  function search(event: Event) {
    event.preventDefault();
    const q = input.current?.value.trim();
    if (q) navigate(href('/search', { q }));
  }

  return (
    <form class="search" role="search" onSubmit={search}>
      <Icon name="search" />
      <input
        ref={input}
        type="search"
        aria-label="Search"
        placeholder="Find by id, idempotency key or type"
        maxLength={255}
        spellcheck={false}
      />
      <kbd aria-hidden="true">/</kbd>
    </form>
  );
}
