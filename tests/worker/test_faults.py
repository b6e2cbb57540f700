"""Real PostgreSQL, Redis, two workers and the real engine. Each job must finish exactly once."""

import secrets
import signal
from contextlib import ExitStack, closing

import pytest

from tests.service.support import JOBS, TINY, Postgres, Process, Redis, Server, until

QUICK = {"lease_seconds": 3, "heartbeat_seconds": 0.3, "sweep_seconds": 0.3, "concurrency": 1}


class Cluster:
    def __init__(self, folder, stack):
        self._folder, self._stack = folder, stack
        self.postgres = stack.enter_context(closing(Postgres()))
        self.redis = stack.enter_context(closing(Redis(folder)))
        urls = {"database_url": self.postgres.new_database(), "broker_url": self.redis.url}
        self._settings = QUICK | urls | {"anonymous_per_hour": 1000}
        self.workers = []
        self.add_worker()  # Before the schema exists.
        self.add_worker()
        self.api = stack.enter_context(Server(folder / "api", **self._settings))

    def add_worker(self):
        worker = Process(self._folder / f"worker{len(self.workers)}", "worker", **self._settings)
        self.workers.append(self._stack.enter_context(worker))

    @property
    def living(self):
        return [worker for worker in self.workers if worker.process.poll() is None]

    def submit(self):
        return self.api.submit(module=f"// {secrets.token_hex()}\n{TINY}")

    def worker_of(self, job_id):
        """Returns as soon as a worker's engine is busy with the job."""
        return until(
            lambda: next((w for w in self.living if w.logged("compile", job=job_id)), None),
            "a worker to start the job",
        )

    def all_listen(self):
        readers = [client for client in self.redis.client.client_list() if client["cmd"] == "brpop"]
        return sum("b" in client["flags"] for client in readers) == len(self.living)

    def count(self, message, job_id):
        return sum(len(worker.logged(message, job=job_id)) for worker in self.workers)

    def finishes_once(self, job_id):
        job = self.api.wait(job_id)
        assert (job["status"], job["error"]) == ("done", None)
        assert job["verdict"]["outcome"] == "no_divergence"
        assert self.count("job done", job_id) == 1
        return job


@pytest.fixture(scope="module")
def started(tmp_path_factory):
    with ExitStack() as stack:
        yield Cluster(tmp_path_factory.mktemp("cluster"), stack)


@pytest.fixture
def cluster(started):
    while len(started.living) < 2:
        started.add_worker()
    until(started.all_listen, "the workers", seconds=60)
    return started


def test_a_message_delivered_twice_starts_the_job_once(cluster):
    with cluster.redis.client.monitor() as monitor:
        job_id = cluster.submit()
        sent = next(c["command"] for c in monitor.listen() if c["command"].startswith("LPUSH"))
    cluster.worker_of(job_id)
    message = sent.split(" ", 2)[2]
    cluster.redis.client.lpush("passblame", message)
    job = cluster.finishes_once(job_id)

    cluster.redis.client.lpush("passblame", message)
    until(lambda: not cluster.redis.client.exists("passblame"), "the copies to be read")
    until(cluster.all_listen, "the workers to be idle")
    assert cluster.count("job started", job_id) == 1
    assert cluster.api.job(job_id) == job
    assert not [r for worker in cluster.workers for r in worker.records() if r["level"] == "error"]


def test_flushing_redis_loses_no_job(cluster):
    for worker in cluster.living:
        worker.process.send_signal(signal.SIGSTOP)
    try:
        ids = [cluster.submit() for _ in range(3)]
        until(lambda: cluster.redis.client.llen("passblame"), "a message")
        # A stopped worker's pending read would keep a message from the flush.
        cluster.redis.client.client_kill_filter(_type="normal", skipme=True)
        cluster.redis.client.flushall()
    finally:
        for worker in cluster.living:
            worker.process.send_signal(signal.SIGCONT)
    for job_id in ids:
        cluster.finishes_once(job_id)


def test_jobs_that_arrive_while_redis_is_down_run_once_it_is_back(cluster):
    running = cluster.submit()
    cluster.worker_of(running)
    cluster.redis.close()
    try:
        cluster.finishes_once(running)
        ids = [cluster.submit() for _ in range(2)]
        until(lambda: cluster.api.logged("cannot wake a worker"), "the publisher to give up")
        readiness = cluster.api.http.get("/readyz").json()
        assert (readiness["ready"], readiness["broker"]) == (True, False)
    finally:
        cluster.redis.start()
    for job_id in ids:
        cluster.finishes_once(job_id)
    until(cluster.all_listen, "both workers to reconnect", seconds=30)


def test_a_restart_of_postgresql_loses_no_job(cluster):
    job_id = cluster.submit()
    worker = cluster.worker_of(job_id)
    cluster.postgres.crash()
    try:
        refused = cluster.api.http.post(JOBS, json={"module": TINY})
        assert (refused.status_code, refused.json()["error"]["code"]) == (503, "unavailable")
        assert cluster.api.http.get("/readyz").status_code == 503
        assert cluster.api.http.get("/healthz").status_code == 200
        assert "passblame_database_up 0.0" in cluster.api.http.get("/metrics").text
        until(lambda: worker.logged("cannot reach the database", job=job_id), "the worker")
    finally:
        cluster.postgres.start()
    later = cluster.submit()
    cluster.finishes_once(job_id)
    cluster.finishes_once(later)


def test_a_worker_that_wakes_after_its_lease_ran_out_changes_nothing(cluster):
    job_id = cluster.submit()
    frozen = cluster.worker_of(job_id)
    frozen.process.send_signal(signal.SIGSTOP)
    try:
        job = cluster.finishes_once(job_id)
    finally:
        frozen.process.send_signal(signal.SIGCONT)
    until(lambda: frozen.logged("lease lost", job=job_id), "the worker to notice")
    assert job["attempts"] == 2
    assert cluster.finishes_once(job_id) == job


def test_the_other_worker_takes_over_from_one_that_is_killed(cluster):
    job_id = cluster.submit()
    cluster.worker_of(job_id).stop(signal.SIGKILL)
    assert cluster.finishes_once(job_id)["attempts"] == 2


def test_a_worker_that_is_stopped_hands_its_job_back(cluster):
    job_id = cluster.submit()
    assert cluster.worker_of(job_id).stop(signal.SIGTERM) == 0
    assert cluster.finishes_once(job_id)["attempts"] == 1
