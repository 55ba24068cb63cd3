import { useEffect, useState } from 'preact/hooks';
import { fullTime, relativeTime } from '../format.js';

/** "3 min ago" or "in 20 s", kept current. */
export function Time({ value }: { value: string }) {
  const [, tick] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => tick(Date.now()), 1000);
    return () => clearInterval(timer);
  }, []);
  return (
    <time dateTime={value} title={fullTime(value)}>
      {relativeTime(value, Date.now())}
    </time>
  );
}
