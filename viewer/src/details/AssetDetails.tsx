import { useQuery } from "@tanstack/react-query";
import { Crosshair } from "lucide-react";

import { assetDetail } from "../api/queries";
import type { AssetDetail } from "../api/types";
import type { Chain } from "../graph/lineage";
import { distinctTags } from "../graph/tags";
import { TagButton } from "../tags/chips";
import { TagList } from "../tags/TagList";
import { Badge, QualityBadge } from "../ui/badges";
import { CopyButton } from "../ui/buttons";
import { Tabs } from "../ui/fields";
import { OutsideLink, ViewLink } from "../ui/links";
import { Loaded } from "../ui/states";
import { Ago, Facts, Name, When } from "../ui/text";
import { counted, isPlaceholder, nameParts, titled } from "../ui/words";
import { UsageTab } from "../usage/UsageTab";
import { adjust } from "../view/navigation";
import { centredOn, type View } from "../view/view";
import { ImpactTab, RootCauseTab } from "./answers";
import { Descriptions } from "./Descriptions";
import { InsightsTab } from "./InsightsTab";
import { JobRow, List, PanelHead, Section, Withheld } from "./parts";
import { SchemaTab } from "./SchemaTab";

const TABS = ["overview", "schema", "usage", "impact", "root_cause", "insights"] as const;

interface Props {
  id: string;
  view: View;
  root: string;
  chain: Chain | null;
}

export function AssetDetails(props: Props) {
  return isPlaceholder(props.id) ? <Withheld what="asset" /> : <VisibleAsset {...props} />;
}

function VisibleAsset({ id, view, root, chain }: Props) {
  const query = useQuery(assetDetail(id));
  const tab = TABS.find((name) => name === view.tab) ?? "overview";
  const column = chain?.root === id ? chain.column : null;

  function content(asset: AssetDetail) {
    const place = { asset: asset.name, namespace: asset.namespace, column };
    if (tab === "overview") return <Overview asset={asset} view={view} isRoot={id === root} />;
    if (tab === "schema") return <SchemaTab asset={asset} isRoot={id === root} traced={column} />;
    return (
      <>
        {column && (
          <p className="hint">
            For the column <strong>{column}</strong>. Release it to ask about the whole table.
          </p>
        )}
        {tab === "usage" && (
          <UsageTab
            place={place}
            kind={asset.kind}
            since={view.since}
            owner={id === root ? null : id}
          />
        )}
        {tab === "impact" && <ImpactTab place={place} />}
        {tab === "root_cause" && <RootCauseTab place={place} />}
        {tab === "insights" && <InsightsTab place={place} />}
      </>
    );
  }
  return (
    <>
      <PanelHead kind={query.data?.kind}>
        {query.data ? <Name parts={nameParts(query.data)} /> : "Asset"}
      </PanelHead>
      <Tabs
        className="tabs"
        label="Details of the asset"
        tabs={TABS}
        current={tab}
        name={titled}
        onChange={(next) => adjust({ tab: next === "overview" ? null : next })}
      />
      <div key={tab} className="panel-body" role="tabpanel" aria-label={titled(tab)}>
        <Loaded query={query} what="details">
          {content}
        </Loaded>
      </div>
    </>
  );
}

function AssetTags({ asset }: { asset: AssetDetail }) {
  const ofColumns = distinctTags(asset.columns.flatMap((column) => column.tags)).filter(
    ({ inherited, origin }) => inherited || origin.column !== null,
  );
  return (
    <Section title="Tags">
      <TagList asset={asset} column={null} tags={asset.tags} none="None on the asset as a whole." />
      {ofColumns.length > 0 && (
        <div className="actions">
          <button type="button" className="link" onClick={() => adjust({ tab: "schema" })}>
            On its columns:
          </button>
          {ofColumns.map((held) => (
            <TagButton key={held.tag} held={held} />
          ))}
        </div>
      )}
      {asset.tags_truncated && (
        <p className="hint">Too much lies upstream to follow, so inherited tags may be missing.</p>
      )}
    </Section>
  );
}

function Overview({ asset, view, isRoot }: { asset: AssetDetail; view: View; isRoot: boolean }) {
  const centre = { asset: asset.name, namespace: asset.namespace, details: view.details };
  const isChecked = asset.quality.status !== "unchecked";
  const ownerFrom = asset.owner_from === "job" ? "from its last job" : "from the catalog";
  return (
    <>
      <Descriptions asset={asset} column={null} />
      <Facts
        facts={{
          Name: (
            <span className="with-button">
              {asset.label} <CopyButton text={asset.label} label="Copy name" />
            </span>
          ),
          Type: (
            <>
              {titled(asset.kind)}{" "}
              {asset.external && <Badge title="No catalog lists this asset">External</Badge>}
            </>
          ),
          Namespace: asset.namespace,
          Sources: asset.sources.join(", "),
          Owner: asset.owner ? (
            <>
              {asset.owner} <span className="hint">{ownerFrom}</span>
            </>
          ) : (
            "Unowned"
          ),
          Quality: isChecked ? <QualityBadge quality={asset.quality} /> : "Never checked",
          "Last observed": asset.last_observed ? <When time={asset.last_observed} /> : "Never",
        }}
      />
      <div className="actions">
        {!isRoot && (
          <ViewLink className="button" to={centredOn(view, centre)}>
            <Crosshair /> Centre here
          </ViewLink>
        )}
        <OutsideLink url={asset.url}>Open {titled(asset.kind).toLowerCase()}</OutsideLink>
      </div>
      <AssetTags asset={asset} />
      <List title="Written by" items={asset.written_by} none="No known job writes it.">
        {(job) => <JobRow job={job} />}
      </List>
      <List title="Read by" items={asset.read_by} none="No known job reads it." atFirst={10}>
        {(job) => <JobRow job={job} />}
      </List>
      {asset.jobs_left_out > 0 && (
        <p className="hint">{counted(asset.jobs_left_out, "older job")} not listed.</p>
      )}
      <List title="Checks" items={asset.checks}>
        {(check) => (
          <div className="entry">
            <header>
              <strong>{check.checker}</strong>
              <Badge tone={check.anomalies ? "bad" : "good"}>
                {check.anomalies ? counted(check.anomalies, "anomaly", "anomalies") : "Clean"}
              </Badge>
              <Ago time={check.checked_at} />
            </header>
            {check.detail && <p>{check.detail}</p>}
          </div>
        )}
      </List>
    </>
  );
}
