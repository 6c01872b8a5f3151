import type { AssetDetail } from "../api/types";
import { isSameName } from "../graph/tags";

/** What sources say of a column or field, or with null of the asset. Several are each signed. */
export function Descriptions({ asset, column }: { asset: AssetDetail; column: string | null }) {
  const said = asset.descriptions.filter((each) => isSameName(each.column, column));
  const texts = new Set(said.map(({ text }) => text));
  if (column === null && asset.description) texts.add(asset.description);
  const sourcesOf = (text: string) =>
    [...new Set(said.filter((each) => each.text === text).map(({ source }) => source))].join(", ");
  return [...texts].map((text) => (
    <p key={text} className="prose">
      {text} {texts.size > 1 && <span className="aside">{sourcesOf(text)}</span>}
    </p>
  ));
}
