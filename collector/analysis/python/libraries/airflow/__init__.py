"""Airflow: the tasks that a file declares, and what each of them moves."""
