import { type SubmitEvent, useState } from "react";

import { request } from "../api/client";
import { useChange } from "../api/queries";
import { keepToken } from "../api/token";
import type { Token } from "../api/types";
import { Button, CopyButton } from "../ui/buttons";
import { Dialog } from "../ui/overlays";
import { Failure } from "../ui/states";

const ROLES = {
  member: "Member: reads and exports",
  manager: "Manager: also edits",
  admin: "Admin: also manages tokens and sources",
};

interface Props {
  /** The first token closes the API, so it is an admin's, and this tab goes on with it. */
  isFirst: boolean;
  onClose: () => void;
}

export function NewToken({ isFirst, onClose }: Props) {
  const [name, setName] = useState("");
  const [role, setRole] = useState(isFirst ? "admin" : "member");
  const [lines, setLines] = useState("");
  const create = useChange(async () => {
    const patterns = role === "admin" ? [] : lines.split("\n").filter((line) => line.trim());
    const body = { name: name.trim(), role, patterns };
    const reply = await request("/tokens", { method: "POST", body });
    const made = (await reply.json()) as Token & { token: string };
    if (isFirst) keepToken(made.token);
    return made;
  });
  function onSubmit(event: SubmitEvent) {
    event.preventDefault();
    create.mutate(undefined);
  }
  return (
    <Dialog title="New token" onClose={onClose}>
      {create.data ? (
        <Secret name={create.data.name} secret={create.data.token} onClose={onClose} />
      ) : (
        <form className="form" onSubmit={onSubmit}>
          <label className="field">
            Name
            <input
              required
              maxLength={200}
              value={name}
              onChange={(event) => setName(event.target.value)}
            />
          </label>
          <label className="field">
            Role
            <select
              disabled={isFirst}
              value={role}
              onChange={(event) => setRole(event.target.value)}
            >
              {Object.entries(ROLES).map(([value, text]) => (
                <option key={value} value={value}>
                  {text}
                </option>
              ))}
            </select>
          </label>
          {role !== "admin" && (
            <label className="field">
              Name patterns, one on each line. With none, it sees everything
              <textarea
                rows={3}
                spellCheck={false}
                placeholder="SHOP.FINANCE.*"
                value={lines}
                onChange={(event) => setLines(event.target.value)}
              />
            </label>
          )}
          {isFirst && (
            <p className="hint">
              After the first token, everyone needs one, for good. This tab will be signed in with
              it.
            </p>
          )}
          {create.error && <Failure error={create.error} />}
          <div className="actions">
            <Button onClick={onClose}>Cancel</Button>
            <Button type="submit" className="primary" disabled={create.isPending}>
              Create token
            </Button>
          </div>
        </form>
      )}
    </Dialog>
  );
}

function Secret({ name, secret, onClose }: { name: string; secret: string; onClose: () => void }) {
  return (
    <>
      <p className="prose" role="status">
        Copy the token for <strong>{name}</strong> now. It is not shown again.
      </p>
      <div className="secret">
        <code>{secret}</code>
        <CopyButton text={secret} label="Copy token" />
      </div>
      <div className="actions">
        <Button className="primary" onClick={onClose}>
          Done
        </Button>
      </div>
    </>
  );
}
