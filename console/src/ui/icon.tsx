const PATHS = {
  overview: 'M4 20V12M10 20V5M16 20v-9M22 20H2',
  deliveries: 'M21 3 10.5 13.5M21 3l-6.5 18-4-7.5L3 9.5z',
  events: 'M13 2 4 14h7l-1 8 10-12h-7z',
  endpoints: 'M3 12a9 9 0 1 0 18 0 9 9 0 1 0-18 0M3 12h18M12 3c-5 5-5 13 0 18M12 3c5 5 5 13 0 18',
  catalogue: 'M3 4v8l9 9 9-9-9-9H4zM8 8h.01',
  key: 'M3 16a5 5 0 1 0 10 0 5 5 0 1 0-10 0M11.5 12.5 21 3M17 7l3 3',
  link: 'M14 4h6v6M20 4l-9 9M18 14v6H4V6h6',
  audit: 'M9 6h12M9 12h12M9 18h12M4 6h.01M4 12h.01M4 18h.01',
  reference: 'm8 7-5 5 5 5M16 7l5 5-5 5',
  search: 'M4 11a7 7 0 1 0 14 0 7 7 0 1 0-14 0M16 16l5 5',
  copy: 'M9 9h11v11H9zM5 15H4V4h11v1',
  close: 'M6 6l12 12M18 6 6 18',
  good: 'm5 12.5 4.5 4.5L19 7.5',
  bad: 'M7 7l10 10M17 7 7 17',
  waiting: 'M3 12a9 9 0 1 0 18 0 9 9 0 1 0-18 0M12 7v5l3 2',
  neutral: 'M6 12h12',
};

export type IconName = keyof typeof PATHS;

export const Icon = ({ name }: { name: IconName }) => (
  <svg class="icon" viewBox="0 0 24 24" aria-hidden="true">
    <path d={PATHS[name]} />
  </svg>
);
