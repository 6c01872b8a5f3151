import type { Usage } from "../api/types";
import { Section } from "../details/parts";
import { counted } from "../ui/words";

const DAY_MS = 86_400_000;
const MOST_BARS = 60;

interface Bar {
  from: string;
  to: string;
  reads: number;
}

const dayNumber = (time: string) => Math.floor(Date.parse(time) / DAY_MS);
const dateOf = (day: number) => new Date(day * DAY_MS).toISOString().slice(0, 10);

/** From the first read to the last day that was collected: other days are unknown, not empty. */
function barsOf({ days, collected_to: collected }: Usage): { bars: Bar[]; daysEach: number } {
  const numbers = days.map(({ day }) => dayNumber(day));
  const first = Math.min(...numbers);
  // A period of collection leaves out the instant at which it ends.
  const lastCollected = collected ? Math.floor((Date.parse(collected) - 1) / DAY_MS) : first;
  const last = Math.max(...numbers, lastCollected);
  const daysEach = Math.ceil((last - first + 1) / MOST_BARS);
  const bars: Bar[] = [];
  for (let start = first; start <= last; start += daysEach) {
    const [from, to] = [dateOf(start), dateOf(Math.min(last, start + daysEach - 1))];
    const within = days.filter(({ day }) => from <= day && day <= to);
    bars.push({ from, to, reads: within.reduce((sum, { reads }) => sum + reads, 0) });
  }
  return { bars, daysEach };
}

export function ReadsChart({ usage }: { usage: Usage }) {
  if (!usage.days.length) return null;
  const { bars, daysEach } = barsOf(usage);
  const most = Math.max(...bars.map(({ reads }) => reads));
  const each = daysEach === 1 ? "a day" : `in ${daysEach} days`;
  return (
    <Section title="Reads over time">
      <ol className="bars">
        {bars.map(({ from, to, reads }) => {
          const said = `${from === to ? from : `${from} to ${to}`}: ${counted(reads, "read")}`;
          return (
            <li key={from} title={said} aria-label={said}>
              {reads > 0 && <span style={{ height: `${(100 * reads) / most}%` }} />}
            </li>
          );
        })}
      </ol>
      <p className="axis">
        <span>{bars[0]?.from}</span>
        <span>
          up to {counted(most, "read")} {each}
        </span>
        <span>{bars.at(-1)?.to}</span>
      </p>
    </Section>
  );
}
