import { adjust } from "../view/navigation";

/** By the `since` that asks for them. */
const PERIODS = new Map([
  ["", "All kept history"],
  ["7d", "Last 7 days"],
  ["30d", "Last 30 days"],
  ["90d", "Last 90 days"],
  ["365d", "Last 365 days"],
]);

export function Period({ since }: { since: string | null }) {
  const value = since ?? "";
  return (
    <select
      aria-label="Period"
      value={value}
      onChange={(event) => adjust({ since: event.target.value || null })}
    >
      {[...PERIODS].map(([key, title]) => (
        <option key={key} value={key}>
          {title}
        </option>
      ))}
      {!PERIODS.has(value) && <option value={value}>Since {value}</option>}
    </select>
  );
}
