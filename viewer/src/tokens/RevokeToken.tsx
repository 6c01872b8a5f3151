import { request } from "../api/client";
import type { Token } from "../api/types";
import { Confirmed } from "../editing/Confirmed";

export function RevokeToken({ token, isLastAdmin }: { token: Token; isLastAdmin: boolean }) {
  return (
    <Confirmed
      face="Revoke"
      question="Revoke this token?"
      verb="Revoke token"
      write={() => request(`/tokens/${token.id}`, { method: "DELETE" })}
    >
      <p className="prose">
        Whoever uses <strong>{token.name}</strong> is signed out at once. This cannot be undone.
      </p>
      {isLastAdmin && (
        <p className="prose">
          It is the last admin token, and so your own. Only <code>lineage token create</code> can
          make another.
        </p>
      )}
    </Confirmed>
  );
}
