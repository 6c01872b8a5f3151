import { Check, ChevronRight, Copy, X } from "lucide-react";
import { type ComponentProps, useEffect, useState } from "react";

import { classes } from "./classes";

export function Button({ className, ...rest }: ComponentProps<"button">) {
  return <button type="button" className={classes("button", className)} {...rest} />;
}

export function IconButton(props: ComponentProps<"button"> & { label: string }) {
  const { label, className, ...rest } = props;
  const named = { "aria-label": label, title: label, ...rest };
  return <button type="button" className={classes("icon-button", className)} {...named} />;
}

export function FoldButton(props: { label: string; isOpen: boolean; onClick: () => void }) {
  const { isOpen, ...rest } = props;
  return (
    <IconButton className="fold" aria-expanded={isOpen} {...rest}>
      <ChevronRight />
    </IconButton>
  );
}

export function CopyButton({ text, label }: { text: string; label: string }) {
  const [outcome, setOutcome] = useState<"Copied" | "Could not copy" | null>(null);
  useEffect(() => {
    const timer = outcome ? setTimeout(() => setOutcome(null), 1500) : undefined;
    return () => clearTimeout(timer);
  }, [outcome]);
  const onClick = async () => setOutcome((await copy(text)) ? "Copied" : "Could not copy");
  return (
    <IconButton label={outcome ?? label} className="nodrag" onClick={onClick}>
      {outcome === null ? <Copy /> : outcome === "Copied" ? <Check /> : <X />}
    </IconButton>
  );
}

async function copy(text: string): Promise<boolean> {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    // A page served over plain HTTP has no clipboard API, but can still fill a copy event.
    const fill = (event: ClipboardEvent) => {
      event.clipboardData?.setData("text/plain", text);
      event.preventDefault();
    };
    document.addEventListener("copy", fill);
    const copied = document.execCommand("copy");
    document.removeEventListener("copy", fill);
    return copied;
  }
}

interface Pages {
  hasNextPage: boolean;
  isFetchingNextPage: boolean;
  fetchNextPage: () => unknown;
}

export function MoreButton({ pages }: { pages: Pages }) {
  if (!pages.hasNextPage) return null;
  return (
    <Button
      className="more"
      disabled={pages.isFetchingNextPage}
      onClick={() => pages.fetchNextPage()}
    >
      Show more
    </Button>
  );
}
