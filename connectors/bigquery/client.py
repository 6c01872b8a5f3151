"""Calls to BigQuery, each with a deadline, a byte cap and our own label."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from datetime import datetime
from functools import cached_property
from typing import Any
from uuid import uuid4

from collector.model.plugin import InputError, LoginError
from connectors.bigquery.credentials import load_credentials
from connectors.bigquery.errors import Role, translated
from connectors.bigquery.settings import BigQuerySettings, Region
from connectors.checks import import_driver
from connectors.markers import OWN_TAG
from connectors.warehouse import LONGEST_REQUEST_SECONDS, PAGE_ROWS, Row, pauses

Parameters = Mapping[str, datetime | Sequence[str]]

_CANCEL_SECONDS = 10.0


class Client:
    def __init__(self, settings: BigQuerySettings) -> None:
        self._settings = settings
        self._deadline = settings.timeout.total_seconds()
        self.request_timeout = min(self._deadline, LONGEST_REQUEST_SECONDS)

    @cached_property
    def credentials(self) -> Any:
        return load_credentials(self._settings)

    @cached_property
    def _driver(self) -> Any:
        return import_driver("google.cloud.bigquery", "bigquery")

    @cached_property
    def _client(self) -> Any:
        endpoint = self._settings.api_endpoint
        return self._driver.Client(
            project=self._settings.project,
            credentials=self.credentials,
            client_options={"api_endpoint": endpoint} if endpoint else None,
        )

    def needing(self, role: Role) -> AbstractContextManager[None]:
        """Translates errors, and names the grant of `role` when access is denied."""
        run_jobs = Role("bigquery.jobUser", self._settings.project)
        return translated(self.grant(role), self.grant(run_jobs))

    def grant(self, role: Role) -> str:
        account = getattr(self.credentials, "service_account_email", None)
        return role.grant(f"serviceAccount:{account}" if account and "@" in account else "MEMBER")

    def query(
        self, sql: str, region: Region, role: Role, parameters: Parameters | None = None
    ) -> Iterator[Row]:
        """Streams the rows. The driver never runs a query again, since sync retries the slice."""
        job = self._run(sql, region, role, parameters or {})
        with self.needing(role):
            rows = job.result(
                page_size=PAGE_ROWS, retry=None, job_retry=None, timeout=self.request_timeout
            )
            names = [field.name for field in rows.schema]
            for row in rows:
                yield dict(zip(names, row, strict=True))

    def estimate(
        self, sql: str, region: Region, role: Role, parameters: Parameters | None = None
    ) -> int | None:
        """The bytes that a query would scan, from a dry run, which is free."""
        with self.needing(role):
            job = self._submit(sql, region, parameters or {}, None, dry_run=True)
        scanned: int | None = job.total_bytes_processed
        return scanned

    def _run(self, sql: str, region: Region, role: Role, parameters: Parameters) -> Any:
        """The job, once it is done.

        The driver's `query_and_wait` has the server hold a request for as long as the socket
        waits, and learns the job's id only from the answer. With an id of our own, a job can be
        cancelled even when that answer is lost.
        """
        job_id = f"{OWN_TAG}-{uuid4()}"
        limits = {"job_timeout_ms": int(self._deadline * 1000)}
        if cap := self._settings.maximum_bytes_billed:
            limits["maximum_bytes_billed"] = cap
        try:
            with self.needing(role):
                job = self._submit(sql, region, parameters, job_id, **limits)
                for left in pauses(self._deadline, longest=2.0):
                    patience = min(max(left, 1.0), self.request_timeout)
                    if job.done(retry=self._retry(patience), timeout=patience):
                        return job
                raise TimeoutError
        except BaseException as error:
            if not isinstance(error, LoginError | InputError) or error.transient:
                self._cancel(job_id, region)
            raise

    def _submit(
        self, sql: str, region: Region, parameters: Parameters, job_id: str | None, **options: int
    ) -> Any:
        config = self._driver.QueryJobConfig(
            labels={OWN_TAG: "true"},
            query_parameters=[self._parameter(*pair) for pair in parameters.items()],
            **options,
        )
        return self._client.query(
            sql,
            job_config=config,
            job_id=job_id,
            location=region.job_location,
            timeout=self.request_timeout,
            retry=None,
            job_retry=None,
        )

    def _cancel(self, job_id: str, region: Region) -> None:
        """Should this fail too, the job's own timeout ends it."""
        with suppress(Exception):
            self._client.cancel_job(
                job_id,
                location=region.job_location,
                retry=None,
                timeout=min(self.request_timeout, _CANCEL_SECONDS),
            )

    def _retry(self, seconds: float) -> Any:
        return self._driver.DEFAULT_RETRY.with_timeout(seconds)

    def job_configuration(self, region: Region, job_id: str) -> Row:
        """One of many small calls, so it retries by itself before it fails the slice."""
        with self.needing(Role("bigquery.resourceViewer", region.project)):
            job = self._client.get_job(
                job_id,
                project=region.project,
                location=region.job_location,
                retry=self._retry(self.request_timeout),
                timeout=self.request_timeout,
            )
        return dict(job.to_api_repr().get("configuration") or {})

    def datasets(self, project: str) -> dict[str, str]:
        """The location of each dataset that the credential may see, in lower case."""
        with self.needing(Role("bigquery.metadataViewer", project)):
            listed = self._client.list_datasets(
                project, retry=None, timeout=self.request_timeout, page_size=1000
            )
            # The driver's items have no accessor for the location, which the listing does carry.
            return {
                item["datasetReference"]["datasetId"]: item.get("location", "").lower()
                for page in listed.pages
                for item in page.raw_page.get("datasets", ())
            }

    def projects(self) -> list[str]:
        """Those on which the credential has any role."""
        with self.needing(Role("bigquery.jobUser", self._settings.project)):
            listed = self._client.list_projects(
                retry=None, timeout=self.request_timeout, page_size=1000
            )
            return sorted(project.project_id for project in listed)

    def catalog_entry(self, resource: str, role: Role) -> Row:
        """A taxonomy or a policy tag, from the Data Catalog API."""
        given = self._settings.data_catalog_endpoint or self._settings.api_endpoint
        url = f"{given or 'https://datacatalog.googleapis.com'}/v1/{resource}"
        with self.needing(role):
            reply = self._http.get(url, timeout=self.request_timeout, allow_redirects=False)
            if reply.status_code != 200:
                errors = import_driver("google.api_core.exceptions", "bigquery")
                raise errors.from_http_response(reply)
            return dict(reply.json())

    @cached_property
    def _http(self) -> Any:
        transport = import_driver("google.auth.transport.requests", "bigquery")
        return transport.AuthorizedSession(self.credentials)

    def close(self) -> None:
        for name in ("_client", "_http"):
            if client := self.__dict__.pop(name, None):
                client.close()

    def _parameter(self, name: str, value: datetime | Sequence[str]) -> Any:
        if isinstance(value, datetime):
            return self._driver.ScalarQueryParameter(name, "TIMESTAMP", value)
        return self._driver.ArrayQueryParameter(name, "STRING", list(value))
