#!/bin/sh
# Makes a service account with the least that a `bigquery` source needs. It can read no table data.
#
#   PROJECT=acme-lineage PROJECTS="acme-etl acme-bi" CATALOG_PROJECTS=acme-raw sh bigquery-grants.sh
#
# The variables match the source's keys. Add DATA_LINEAGE=true for `data_lineage: true`.
# Name in TAXONOMY_PROJECTS the projects that define your policy tags, so that their names are read.
# With `discover_projects: true`, a project is read once it has the roles of PROJECTS.
set -eu

: "${PROJECT:?set PROJECT to the project that runs the queries}"
PROJECTS=${PROJECTS:-$PROJECT}
ACCOUNT="lineage-collector@$PROJECT.iam.gserviceaccount.com"

grant() {
    gcloud projects add-iam-policy-binding "$1" \
        --member="serviceAccount:$ACCOUNT" --role="roles/$2" --condition=None >/dev/null
}

gcloud iam service-accounts describe "$ACCOUNT" --project="$PROJECT" >/dev/null 2>&1 ||
    gcloud iam service-accounts create lineage-collector --project="$PROJECT"

grant "$PROJECT" bigquery.jobUser

# Shows every user's jobs, with their SQL.
for project in $PROJECTS; do
    grant "$project" bigquery.resourceViewer
done

for project in ${TAXONOMY_PROJECTS:-}; do
    grant "$project" datacatalog.viewer
done

for project in $PROJECTS ${CATALOG_PROJECTS:-}; do
    grant "$project" bigquery.metadataViewer
    if [ "${DATA_LINEAGE:-false}" = true ]; then
        grant "$project" datalineage.viewer
    fi
done
