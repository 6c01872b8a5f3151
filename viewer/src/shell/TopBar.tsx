import { Keyboard, LogOut, Moon, PanelLeft, Sun } from "lucide-react";
import { useState } from "react";

import { signOut } from "../api/token";
import type { Identity } from "../api/types";
import { Badge } from "../ui/badges";
import { IconButton } from "../ui/buttons";
import { useShortcut } from "../ui/hooks";
import { ViewLink } from "../ui/links";
import { Dialog } from "../ui/overlays";
import { titled } from "../ui/words";
import { BLANK, hasGraph, type View } from "../view/view";
import logo from "./logo.svg";
import { pageOf, PAGES } from "./pages";
import { Shortcuts } from "./Shortcuts";
import { useTheme } from "./theme";

interface Props {
  view: View;
  identity: Identity;
  isSearching: boolean;
  onSearching: (isSearching: boolean) => void;
}

export function TopBar({ view, identity, isSearching, onSearching }: Props) {
  const [isDark, toggleTheme] = useTheme();
  const [showsKeys, setShowsKeys] = useState(false);
  useShortcut("?", () => setShowsKeys(true));
  const current = pageOf(view);
  const pages = PAGES.filter((page) => !page.forAdmins || identity.role === "admin");
  return (
    <header className="top-bar">
      <ViewLink className="brand" to={BLANK}>
        <img src={logo} alt="" /> Lineage
      </ViewLink>
      <nav aria-label="Pages">
        <ViewLink
          to={{ ...view, page: null, sync: null }}
          aria-current={current ? undefined : "page"}
        >
          Explore
        </ViewLink>
        {pages.map(({ name, title, Mark }) => (
          <ViewLink
            key={name}
            to={{ ...view, page: name }}
            aria-current={name === current?.name ? "page" : undefined}
          >
            {title}
            {Mark && <Mark />}
          </ViewLink>
        ))}
      </nav>
      {!current && hasGraph(view) && (
        <IconButton
          label={isSearching ? "Hide the side panel" : "Show the side panel"}
          onClick={() => onSearching(!isSearching)}
        >
          <PanelLeft />
        </IconButton>
      )}
      <IconButton label="Keyboard shortcuts" onClick={() => setShowsKeys(true)}>
        <Keyboard />
      </IconButton>
      <IconButton
        label={isDark ? "Use the light theme" : "Use the dark theme"}
        onClick={toggleTheme}
      >
        {isDark ? <Sun /> : <Moon />}
      </IconButton>
      {!identity.open && <Account identity={identity} />}
      {showsKeys && (
        <Dialog title="Keyboard shortcuts" onClose={() => setShowsKeys(false)}>
          <Shortcuts />
        </Dialog>
      )}
    </header>
  );
}

function Account({ identity: { name, role, patterns } }: { identity: Identity }) {
  return (
    <div className="account">
      <span>{name}</span>
      <Badge>{titled(role)}</Badge>
      {patterns.length > 0 && <Badge title={`Sees only ${patterns.join(", ")}`}>Limited</Badge>}
      <IconButton label="Sign out" onClick={signOut}>
        <LogOut />
      </IconButton>
    </div>
  );
}
