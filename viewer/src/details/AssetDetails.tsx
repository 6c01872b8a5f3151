import { useQuery } from "@tanstack/react-query";
import { Crosshair } from "lucide-react";

import { assetDetail } from "../api/queries";
import type { AssetDetail } from "../api/types";
import type { Chain } from "../graph/lineage";
import { Badge, QualityBadge } from "../ui/badges";
import { CopyButton } from "../ui/buttons";
import { Tabs } from "../ui/fields";
import { OutsideLink, ViewLink } from "../ui/links";
import { Loaded } from "../ui/states";
import { Ago, Facts, Name, When } from "../ui/text";
import { counted, nameParts, titled } from "../ui/words";
import { adjust } from "../view/navigation";
import { centredOn, type View } from "../view/view";
import { ImpactTab, RootCauseTab } from "./answers";
import { InsightsTab } from "./InsightsTab";
import { JobRow, List, PanelHead, Withheld } from "./parts";
import { SchemaTab } from "./SchemaTab";

const TABS = ["overview", "schema", "impact", "root_cause", "insights"] as const;

interface Props {
  id: string;
  view: View;
  root: string;
  chain: Chain | null;
}

export function AssetDetails(props: Props) {
  return props.id.startsWith("restricted:") ? (
    <Withheld what="asset" />
  ) : (
    <VisibleAsset {...props} />
  );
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

function Overview({ asset, view, isRoot }: { asset: AssetDetail; view: View; isRoot: boolean }) {
  const centre = { asset: asset.name, namespace: asset.namespace, details: view.details };
  const isChecked = asset.quality.status !== "unchecked";
  const ownerFrom = asset.owner_from === "job" ? "from its last job" : "from the catalog";
  return (
    <>
      {asset.description && <p className="prose">{asset.description}</p>}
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
