"""Getting each new version evaluated, and keeping what comes back."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from evalreport.analysis.gates.baseline import reading_digests
from evalreport.batch.arrivals import InputFile, timestamp
from evalreport.batch.cluster import ClusterWorkers
from evalreport.batch.history import Identity
from evalreport.batch.jobs import Job
from evalreport.batch.past import Past, past_of
from evalreport.batch.plan import report_formats
from evalreport.batch.progress import Progress
from evalreport.batch.recording import Recording, new_record
from evalreport.batch.records import WHOLE
from evalreport.batch.store import Store
from evalreport.batch.task import BatchTask, Done, Evaluate, MarkOutdated, Outcome, unexpected
from evalreport.batch.workers import LocalWorkers, Workers
from evalreport.core.errors import EvalReportError
from evalreport.core.files import Source, write_atomically
from evalreport.core.formats import FORMATS
from evalreport.core.options import BatchOptions
from evalreport.core.parallel import cores
from evalreport.version import __version__


@dataclass(frozen=True)
class _Step:
    """One version of one job."""

    job: Job
    file: InputFile

    @property
    def is_current(self) -> bool:
        """Earlier versions are only recorded. They get no reports, and do not bear on the exit status."""
        return self.file == self.job.files[-1]


@dataclass(frozen=True)
class _Pending:
    step: _Step
    identity: Identity
    fingerprint: str
    task: Evaluate


class Evaluations:
    """The work of one run. Workers start when there is first something for them to do."""

    def __init__(self, options: BatchOptions, store: Store, progress: Progress) -> None:
        self._options = options
        self._store = store
        self._progress = progress
        self._workers: Workers | None = None
        self._breakdown: EvalReportError | None = None
        self._side_digests: dict[Source, str] = {}  # many inputs may share one large truth file

    def run(self, jobs: Sequence[Job]) -> None:
        """A version is judged by those before it, so each round takes one version from every job."""
        for job in jobs:
            self._store.claim(job.name, job.location, report_formats(self._options, job.options))
            if job.error is not None:
                self._progress.fail(job, job.error)
        rounds = max((len(job.files) for job in jobs), default=0)
        for remaining in range(rounds, 0, -1):
            self._run_round([_Step(job, job.files[-remaining]) for job in jobs if len(job.files) >= remaining])

    def _run_round(self, steps: Sequence[_Step]) -> None:
        pending: dict[str, _Pending] = {}
        for step in steps:
            with self._failing_alone(step):
                prepared = self._prepared(step)
                if prepared is None:
                    self._progress.finish(step.job.name, "unchanged")
                else:
                    pending[step.job.name] = prepared
        for name, outcome in self._outcomes({name: entry.task for name, entry in pending.items()}):
            with self._failing_alone(pending[name].step):
                pending[name].step.file.refuse_changed()
                if isinstance(outcome, EvalReportError):
                    raise outcome
                self._commit(pending[name], outcome)

    @contextmanager
    def _failing_alone(self, step: _Step) -> Iterator[None]:
        try:
            yield
        except EvalReportError as error:
            self._fail(step, error)
        except OSError as error:
            self._fail(step, unexpected(step.file.name, error))

    def _fail(self, step: _Step, error: EvalReportError) -> None:
        if step.is_current:
            self._progress.fail(step.job, error)
        else:
            self._progress.pass_over(step.job, step.file, error)

    def _prepared(self, step: _Step) -> _Pending | None:
        """None where the reports are up to date."""
        job, options = step.job, step.job.options
        step.file.refuse_changed()
        source = Source.at(step.file.path)
        side_files = {name: self._side_digest(side_file) for name, side_file in options.sources().items()}
        deciding = options.deciding()
        deciding_files = {name: digest for name, digest in side_files.items() if name in deciding}
        identity = Identity(source.name, source.sha256(), deciding_files, reading_digests(deciding))
        settings = sorted((name, repr(value)) for name, value in (options.chosen() | side_files).items())
        fingerprint = hashlib.sha256(ascii((__version__, identity.digest, settings)).encode()).hexdigest()

        history = self._progress.history(job.name)
        formats: tuple[str, ...] = ()
        if step.is_current:
            formats = report_formats(self._options, options)
            self._store.refuse_overwriting(job.name, formats)
            is_forced = self._options.force or self._is_accepted(step)
            if not is_forced and self._store.is_current(job.name, fingerprint, history.digest, formats):
                return None
        pasts = {}
        for set_name in dict.fromkeys([WHOLE, *history.sets]):
            if self._is_accepted(step):
                pasts[set_name] = Past(is_accepted=True)
            else:
                pasts[set_name] = past_of(history, set_name, identity, options)
        return _Pending(step, identity, fingerprint, Evaluate(source, options, formats, pasts))

    def _side_digest(self, source: Source) -> str:
        if source not in self._side_digests:
            self._side_digests[source] = source.sha256()
        return self._side_digests[source]

    def _is_accepted(self, step: _Step) -> bool:
        return step.is_current and step.job.name in self._options.accept

    def _commit(self, pending: _Pending, done: Done) -> None:
        step, job = pending.step, pending.step.job
        accepted = None
        if self._is_accepted(step):
            accepted = timestamp()
        record = new_record(job.name, job.owner, pending.identity, timestamp(step.file.modified), accepted)
        history = self._progress.history(job.name)
        recording = Recording(history, self._store.protected)
        current = recording.add(record, pending.identity, done.results)
        if not step.is_current:
            write_atomically(recording.files)
            return
        self._store.commit(
            job.name,
            done.reports,
            done.document,
            recording.files,
            fingerprint=pending.fingerprint,
            history=history.digest,
            current=current,
        )
        self._progress.finish(job.name, "evaluated")

    def mark_outdated_reports(self) -> None:
        """Their names say so already. What cannot be done now, as on a full disk, is tried again by the next run."""
        tasks = {}
        for name, state in self._store.states.items():
            if not state.unmarked:
                continue
            present = self._store.outdated_reports(name)
            formats = tuple(form for form in state.unmarked if form in present and form in FORMATS)
            document = self._store.outdated_document(name)
            if formats and document is not None:
                tasks[name] = MarkOutdated(document, name, formats, timestamp()[:10])
        for name, outcome in self._outcomes(tasks):
            if isinstance(outcome, Done):
                with suppress(EvalReportError, OSError):
                    self._store.commit_marked(name, outcome.reports)

    def _outcomes(self, tasks: Mapping[str, BatchTask]) -> Iterator[tuple[str, Outcome]]:
        """One for every task, even where the workers break down."""
        unanswered = dict.fromkeys(tasks)
        if tasks and self._breakdown is None:
            try:
                for name, outcome in self._started_workers().outcomes(tasks):
                    del unanswered[name]
                    yield name, outcome
            except EvalReportError as error:
                self._breakdown = error
        if self._breakdown is not None:
            for name in unanswered:
                yield name, self._breakdown

    def _started_workers(self) -> Workers:
        if self._workers is None:
            if self._options.scheduler:
                self._workers = ClusterWorkers(self._options.scheduler)
            else:
                self._workers = LocalWorkers(self._options.jobs or cores())
        return self._workers

    def close(self) -> None:
        """Stops the workers."""
        if self._workers is not None:
            self._workers.close()
