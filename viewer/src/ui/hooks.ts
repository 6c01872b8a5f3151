import {
  type KeyboardEvent as ReactKeyboardEvent,
  useCallback,
  useEffect,
  useEffectEvent,
  useState,
  useSyncExternalStore,
} from "react";

export function useDebounced<T>(value: T, ms = 150): T {
  const [settled, setSettled] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(value), ms);
    return () => clearTimeout(timer);
  }, [value, ms]);
  return settled;
}

/** A key that works anywhere on the page, except in dialogs and, but for Escape, in fields. */
export function useShortcut(key: string, act: () => void): void {
  const onKey = useEffectEvent((event: KeyboardEvent) => {
    if (event.key !== key || event.defaultPrevented) return;
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (document.querySelector("dialog[open], :popover-open")) return;
    const typing = (event.target as Element).matches("input, textarea, select");
    if (typing && key !== "Escape") return;
    event.preventDefault();
    act();
  });
  useEffect(() => {
    window.addEventListener("keydown", onKey);
    return () => window.removeEventListener("keydown", onKey);
  }, []);
}

/** The element's width, as it changes. */
export function useWidth(element: HTMLElement | null): number | null {
  const subscribe = useCallback(
    (onChange: () => void) => {
      const observer = new ResizeObserver(onChange);
      if (element) observer.observe(element);
      return () => observer.disconnect();
    },
    [element],
  );
  return useSyncExternalStore(subscribe, () => element?.clientWidth ?? null);
}

export function useTitle(title: string | null): void {
  useEffect(() => {
    document.title = title ? `${title} · Lineage` : "Lineage";
  }, [title]);
}

/** The focus leaves the search box, so that keys are shortcuts again. */
export function choose(result: HTMLElement | null | undefined): void {
  result?.focus();
  result?.click();
}

/** Up and down arrows move among a search box and its results; Enter in the box takes the first. */
export function moveThroughResults(event: ReactKeyboardEvent<HTMLElement>): void {
  const area = event.currentTarget.closest("[data-results]");
  const stops = [
    ...(area?.querySelectorAll<HTMLElement>("[type=search], li > a, li > button") ?? []),
  ];
  const at = stops.indexOf(event.target as HTMLElement);
  if (at === 0 && event.key === "Enter") choose(stops[1]);
  else if (at >= 0 && event.key === "ArrowDown") stops[at + 1]?.focus();
  else if (at >= 0 && event.key === "ArrowUp") stops[at - 1]?.focus();
  else return;
  event.preventDefault();
}
