import { CircleCheck, Info, TriangleAlert } from "lucide-react";

import type { BlindSpot } from "../api/types";
import { Message } from "../ui/text";

const ICONS = { good: <CircleCheck />, warn: <TriangleAlert />, plain: <Info /> };

interface Props {
  message: string;
  blindSpots: readonly BlindSpot[];
  /** What the answer would mean, were it complete. With blind spots it is never good. */
  tone?: keyof typeof ICONS;
}

/** An answer in a sentence, and every reason why it may be incomplete. */
export function Verdict({ message, blindSpots, tone = "plain" }: Props) {
  const shown = blindSpots.length ? "warn" : tone;
  const doubts = blindSpots.filter((spot) => spot.message !== message);
  return (
    <div className="callout" data-tone={shown}>
      {ICONS[shown]}
      <div>
        <Message text={message} />
        {doubts.length > 0 && (
          <section className="blind-spots" aria-label="Blind spots">
            <strong>This answer may be incomplete</strong>
            <ul>
              {doubts.map((spot, index) => (
                <li key={index}>
                  <Message text={spot.message} />
                </li>
              ))}
            </ul>
          </section>
        )}
      </div>
    </div>
  );
}
