import { type ReactNode, useState } from "react";

import { useChange } from "../api/queries";
import { Button } from "../ui/buttons";
import { Dialog } from "../ui/overlays";
import { Failure } from "../ui/states";

interface Props {
  face: ReactNode;
  question: string;
  verb: string;
  write: () => Promise<unknown>;
  /** What will come of it. */
  children: ReactNode;
}

/** A button for a write that removes something, which asks first. */
export function Confirmed({ face, question, verb, write, children }: Props) {
  const [isAsking, setAsking] = useState(false);
  const close = () => setAsking(false);
  const change = useChange(write, close);
  return (
    <>
      <Button onClick={() => setAsking(true)}>{face}</Button>
      {isAsking && (
        <Dialog title={question} onClose={close}>
          {children}
          {change.error && <Failure error={change.error} />}
          <div className="actions">
            <Button onClick={close}>Cancel</Button>
            <Button
              className="danger"
              disabled={change.isPending}
              onClick={() => change.mutate(undefined)}
            >
              {verb}
            </Button>
          </div>
        </Dialog>
      )}
    </>
  );
}
