import { useState } from "react";

import type { SchemaVersion } from "../api/types";
import { matching } from "../graph/columns";
import { Badge } from "../ui/badges";
import { SearchBox } from "../ui/fields";
import { When } from "../ui/text";
import { counted } from "../ui/words";
import { List } from "./parts";
import { holdsTraced, SchemaColumn, type Setting } from "./SchemaColumn";

export function SchemaTab(setting: Setting) {
  const { asset, traced } = setting;
  const [search, setSearch] = useState("");
  const columns = matching(asset.columns, search, ({ name, fields }) =>
    [name, ...fields].join("\n"),
  );
  const none = search ? "No column matches." : "No columns are known.";
  return (
    <>
      {asset.columns.length > 0 && (
        <SearchBox label="Search the schema" value={search} onChange={setSearch} />
      )}
      <List
        title="Columns"
        items={columns}
        none={none}
        atFirst={15}
        alsoShows={(column) => traced !== null && holdsTraced(column, traced)}
      >
        {(column) => (
          <SchemaColumn key={column.name} {...setting} column={column} search={search} />
        )}
      </List>
      <List
        title="Schema changes"
        items={asset.schema_versions}
        none="No schema has been recorded."
      >
        {(version) => <Version version={version} />}
      </List>
    </>
  );
}

function Version({ version }: { version: SchemaVersion }) {
  return (
    <div className="entry">
      <header>
        <strong>Version {version.version}</strong>
        <When time={version.at} />
      </header>
      {version.version === 1 && (
        <p>First seen, with {counted(version.columns.length, "column")}.</p>
      )}
      <ul className="changes">
        {version.added.map((name) => (
          <li key={`+${name}`}>
            <Badge tone="good">Added</Badge> {name}
          </li>
        ))}
        {version.removed.map((name) => (
          <li key={`-${name}`}>
            <Badge tone="bad">Removed</Badge> {name}
          </li>
        ))}
        {version.changed.map(({ name, before, after }) => (
          <li key={`~${name}`}>
            <Badge tone="warn">Changed</Badge> {name}{" "}
            <span className="hint">
              {before} → {after}
            </span>
          </li>
        ))}
      </ul>
    </div>
  );
}
