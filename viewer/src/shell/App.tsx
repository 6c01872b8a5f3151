import { CircleAlert } from "lucide-react";
import { useState } from "react";
import { flushSync } from "react-dom";

import { hasStatus } from "../api/client";
import { useIdentity } from "../api/queries";
import type { Identity } from "../api/types";
import { UnsavedNotes } from "../editing/UnsavedNotes";
import { Explore } from "../explore/Explore";
import { SEARCH_BOX_ID } from "../explore/SearchPanel";
import { Button } from "../ui/buttons";
import { useShortcut } from "../ui/hooks";
import { Empty, Loading } from "../ui/states";
import { go, useView } from "../view/navigation";
import { CollectionBanner } from "./CollectionBanner";
import { pageOf } from "./pages";
import { SignIn } from "./SignIn";
import { TopBar } from "./TopBar";

const NARROW = "(max-width: 900px)";

export function App() {
  const { data, error, refetch } = useIdentity();
  if (hasStatus(error, 401)) return <SignIn />;
  if (data) return <Pages identity={data} />;
  return (
    <main className="whole-page">
      {error ? (
        <Empty icon={<CircleAlert />} title="The viewer cannot reach its data">
          <p role="alert">{error.message}</p>
          <Button onClick={() => refetch()}>Try again</Button>
        </Empty>
      ) : (
        <Loading what="the viewer" />
      )}
    </main>
  );
}

function Pages({ identity }: { identity: Identity }) {
  const view = useView();
  const page = pageOf(view);
  const [isSearching, setSearching] = useState(() => !matchMedia(NARROW).matches);
  useShortcut("/", () => {
    flushSync(() => {
      setSearching(true);
      go({ page: null, sync: null });
    });
    (document.getElementById(SEARCH_BOX_ID) as HTMLInputElement).select();
  });
  return (
    <div className="app">
      <TopBar
        view={view}
        identity={identity}
        isSearching={isSearching}
        onSearching={setSearching}
      />
      {page ? (
        <page.Body view={view} />
      ) : (
        <>
          <CollectionBanner view={view} />
          <Explore view={view} isSearching={isSearching} />
        </>
      )}
      <UnsavedNotes view={view} />
    </div>
  );
}
