import { useState } from 'preact/hooks';

export interface Series {
  name: string;
  tone: 'good' | 'bad' | 'accent';
  values: number[];
  /** Shown in the legend while no bar is pointed at. */
  overall: number;
}

interface Props {
  starts: string[];
  series: Series[];
  format: (value: number) => string;
  formatTick?: (value: number) => string;
}

const percent = (share: number) => `${share * 100}%`;

const moment = (time: string) =>
  new Date(time).toLocaleString(undefined, { weekday: 'short', hour: 'numeric', minute: '2-digit' });

/** The least round number above `most` whose half is whole. */
function ceiling(most: number): number {
  const power = 10 ** Math.floor(Math.log10(Math.max(most, 1)));
  const steps = [1, 2, 3, 4, 6, 8].map((step) => step * power);
  return steps.find((step) => step >= most && step % 2 === 0) ?? 10 * power;
}

/** Stacked bars over time. Pointing at one, or moving to it with the arrow keys, puts its figures in the legend. */
export function Chart({ starts, series, format, formatTick = format }: Props) {
  const [pointed, setPointed] = useState<number>();
  const heightOf = (index: number, layers = series.length) =>
    series.slice(0, layers).reduce((sum, { values }) => sum + (values[index] ?? 0), 0);
  const top = ceiling(Math.max(...starts.map((_, index) => heightOf(index))));
  const width = 1 / starts.length;
  const last = starts.length - 1;
  const pointedStart = pointed === undefined ? undefined : starts[pointed];

  function step({ key }: KeyboardEvent) {
    if (key === 'ArrowLeft') setPointed(Math.max(0, (pointed ?? starts.length) - 1));
    if (key === 'ArrowRight') setPointed(Math.min(last, (pointed ?? -1) + 1));
  }

  return (
    <div class="chart">
      <div class="legend" aria-live={pointedStart ? 'polite' : 'off'}>
        {series.map(({ name, tone, values, overall }) => (
          <span key={name} class={tone}>
            {name} <b>{format(pointed === undefined ? overall : (values[pointed] ?? 0))}</b>
          </span>
        ))}
        {pointedStart && <time>{moment(pointedStart)}</time>}
      </div>
      <svg
        role="img"
        aria-label={`${series.map(({ name }) => name).join(' and ')} over time. The arrow keys read each bar.`}
        tabindex={0}
        onKeyDown={step}
        onBlur={() => setPointed(undefined)}
        onPointerLeave={() => setPointed(undefined)}
      >
        {[0, 0.5, 1].map((share) => (
          <g key={share}>
            <line x2="100%" y1={percent(1 - share)} y2={percent(1 - share)} />
            <text x={-8} y={percent(1 - share)} dy={4} text-anchor="end">
              {share === 0 ? 0 : formatTick(top * share)}
            </text>
          </g>
        ))}
        {starts.map((start, index) => (
          <g key={start} onPointerEnter={() => setPointed(index)}>
            <rect
              class={index === pointed ? 'slot pointed' : 'slot'}
              x={percent(index * width)}
              width={percent(width)}
              height="100%"
            />
            {series.map(({ name, tone, values }, layer) => (
              <rect
                key={name}
                class={tone}
                x={percent((index + 0.15) * width)}
                width={percent(0.7 * width)}
                y={percent(1 - heightOf(index, layer + 1) / top)}
                height={percent((values[index] ?? 0) / top)}
              />
            ))}
          </g>
        ))}
        {(['start', 'middle', 'end'] as const).map((anchor, place) => {
          const start = starts[Math.round((last * place) / 2)];
          return (
            <text key={anchor} x={percent(place / 2)} y="100%" dy={20} text-anchor={anchor}>
              {start && moment(start)}
            </text>
          );
        })}
      </svg>
    </div>
  );
}
