import { X } from "lucide-react";
import type { ReactNode } from "react";

import { IconButton } from "../ui/buttons";

interface Props {
  icon: ReactNode;
  tone?: "accent" | "warn" | "tag";
  dismiss?: [label: string, act: () => void];
  children: ReactNode;
}

export function Notice({ icon, tone, dismiss, children }: Props) {
  return (
    <div className="notice floating" data-tone={tone}>
      {icon}
      <span>{children}</span>
      {dismiss && (
        <IconButton label={dismiss[0]} onClick={dismiss[1]}>
          <X />
        </IconButton>
      )}
    </div>
  );
}
